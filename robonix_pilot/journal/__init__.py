"""SQLite storage for sessions, tasks, calls and the pictures that the model saw."""
