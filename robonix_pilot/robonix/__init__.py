"""Robonix's wire, in both directions."""
