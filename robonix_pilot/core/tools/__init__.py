"""What can be called: the built-in tools, and the toolbox that resolves a call."""
