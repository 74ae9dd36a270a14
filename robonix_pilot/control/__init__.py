"""The Control API, `robonix_pilot.v1.Control`: its `messages`, and the `service` itself."""
