"""Robonix's gRPC. The files here are what both directions, and the embedded executor, share."""
