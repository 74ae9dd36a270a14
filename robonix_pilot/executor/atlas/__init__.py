"""The embedded atlas: a registry of providers, and its gRPC service."""

from robonix_pilot.executor.atlas.service import Atlas

__all__ = ["Atlas"]
