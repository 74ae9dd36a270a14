"""Robonix's gRPC: the atlas and executor clients, and the SubmitTask server."""
