"""Calls people for help, on their phones. It watches the pilot, and never steers."""
