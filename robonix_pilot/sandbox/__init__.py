"""Runs programs in Monty: a Python interpreter with no files and no network, in its own process."""
