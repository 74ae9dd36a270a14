"""Ask a server which models it has and how large the context window is."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.chat import ModelError
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.protocols.protocol import encode
from robonix_pilot.model.transport import HttpTransport

# In order: vLLM and SGLang, OpenRouter, Groq, Mistral, Anthropic.
_WINDOW_KEYS = (
    "max_model_len",
    "context_length",
    "context_window",
    "max_context_length",
    "max_input_tokens",
)
_OLLAMA_DEFAULT_WINDOW = 4096


@dataclass(frozen=True)
class ModelListing:
    models: tuple[str, ...] = ()
    listed: bool = False  # whether the endpoint's model is among them
    context_window: int = 0  # zero where the server does not say
    provisional: bool = False  # the model is not loaded yet, so ask again once it has answered


async def discover(transport: HttpTransport, endpoint: Endpoint) -> ModelListing:
    """Raises ModelError if the server does not list its models. The caller sets the deadline."""
    entries = _entries(await transport.json("/models"), "data")
    models = tuple(str(entry.get("id")) for entry in entries)
    names = (endpoint.model, f"{endpoint.model}:latest", f"models/{endpoint.model}")
    mine = [entry for entry in entries if entry.get("id") in names]
    # A server of one model, such as llama.cpp, answers to any name.
    entry = next(iter(mine or (entries if len(entries) == 1 else [])), {})
    window = next(filter(None, (_count(entry.get(key)) for key in _WINDOW_KEYS)), 0)
    if window or not entry or entry.get("owned_by") in ("openai", "system", "google"):
        return ModelListing(models, bool(mine), window)

    async def page(path: str, body: bytes | None = None) -> dict[str, Any]:
        try:
            return await transport.json(endpoint.base_url.removesuffix("/v1") + path, body)
        except ModelError:
            return {}  # another kind of server

    if entry.get("owned_by") == "llamacpp":
        # Its list gives the window that the model was trained for, not the one that it runs with.
        slot = (await page("/props")).get("default_generation_settings")
        return ModelListing(
            models, bool(mine), _count(slot.get("n_ctx")) if isinstance(slot, dict) else 0
        )
    if "models" in (running := await page("/api/ps")):  # Ollama
        for loaded in _entries(running, "models"):
            if loaded.get("name") in names and (window := _count(loaded.get("context_length"))):
                return ModelListing(models, bool(mine), window)
        shown = await page("/api/show", encode({"model": endpoint.model}))
        stated = re.search(r"num_ctx\s+(\d{1,9})", str(shown.get("parameters")))
        return ModelListing(
            models, bool(mine), int(stated[1]) if stated else _OLLAMA_DEFAULT_WINDOW, True
        )
    for loaded in _entries(await page("/api/v0/models"), "data"):  # LM Studio
        if loaded.get("id") in names:
            window = _count(loaded.get("loaded_context_length"))
            return ModelListing(models, bool(mine), window, provisional=not window)
    return ModelListing(models, bool(mine))


def _entries(page: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = page.get(key)
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _count(value: object) -> int:
    return value if isinstance(value, int) and 0 < value < 2**31 else 0
