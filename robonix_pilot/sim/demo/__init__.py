"""`robonix-pilot demo`: a pilot drives the simulated robot."""
