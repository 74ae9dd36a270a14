"""How well plan mode understands commands, with a real model and no world file."""
