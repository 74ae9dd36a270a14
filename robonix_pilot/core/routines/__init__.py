"""Work that has a name or a time: routines, and tasks that were set for later."""
