"""`robonix-pilot doctor`: try everything that a pilot needs, and move nothing."""
