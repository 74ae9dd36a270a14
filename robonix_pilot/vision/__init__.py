"""Turns camera frames and other pictures into the JPEG that a model is shown."""
