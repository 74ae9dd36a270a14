"""A seeded fault campaign on real processes. docs/faults.md has the method and the figures."""
