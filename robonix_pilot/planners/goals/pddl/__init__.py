"""The part of PDDL that the pilot reads. It knows nothing of robots."""
