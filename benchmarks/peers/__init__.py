"""Other agent loops. Each script runs in an environment of its own, pinned beside it."""
