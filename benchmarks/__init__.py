"""Measurements of the real pilot: its speed here, and its behaviour under faults in `faults`."""
