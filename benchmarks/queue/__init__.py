"""The queue under load: a long campaign, and the wait between two tasks."""
