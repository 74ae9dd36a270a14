"""How a task gets a turn: checks, sessions, and what a crash left open."""
