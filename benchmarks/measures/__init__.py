"""One module for each measure. Its `run(bench)` gives the tables."""
