"""The pilot as a client of atlas and an executor. `deployment` puts it together."""
