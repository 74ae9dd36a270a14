"""`robonix-pilot history`: past tasks, from the journal."""
