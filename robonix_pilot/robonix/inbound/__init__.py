"""The pilot as a server: `service` puts SubmitTask, Control, health and the rest together."""
