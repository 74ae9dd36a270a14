"""The commands, and the only place where a pilot is assembled."""
