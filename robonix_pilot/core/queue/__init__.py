"""All the work that waits, runs or is paused, for the whole robot."""
