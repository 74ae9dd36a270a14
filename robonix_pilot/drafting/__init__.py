"""`robonix-pilot init`: a first capabilities file, from what a robot offers."""
