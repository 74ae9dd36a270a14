"""One file for each command. It reads the arguments, and leaves the work to another package."""
