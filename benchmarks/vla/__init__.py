"""The `vla` driver between openpi's server and Meta-World's arm. The policies are scripted."""
