"""Each turn as an OpenTelemetry trace."""
