"""The pilot as a server: SubmitTask, health and the lifecycle. `service` puts it together."""
