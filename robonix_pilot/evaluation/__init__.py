"""`robonix-pilot eval`: tasks on the simulated robot, scored by the world's final state."""
