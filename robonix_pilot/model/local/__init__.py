"""A real model on this machine: llama-server, its weights, and the settings that they need."""

from robonix_pilot.model.local.errors import LocalModelError, NoServerError
from robonix_pilot.model.local.server import LocalModel, serve

__all__ = ["LocalModel", "LocalModelError", "NoServerError", "serve"]
