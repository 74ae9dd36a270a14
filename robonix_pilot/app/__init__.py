"""Puts a running pilot together from its settings."""
