"""Goals: somebody says what shall be true, and a solver finds the steps."""
