"""Long tasks with a world and a solver. docs/goals-evidence.md has the commands."""
