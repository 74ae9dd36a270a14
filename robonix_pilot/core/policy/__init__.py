"""The operator's rules, their file, and whether they can be applied."""
