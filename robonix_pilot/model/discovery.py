"""Ask a server which models it has and how large the context window is."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from robonix_pilot.core.chat import ModelError
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.protocols.protocol import encode, member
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
    is_ollama: bool = False


async def discover(transport: HttpTransport, endpoint: Endpoint) -> ModelListing:
    """Raises ModelError if the server does not list its models. The caller sets the deadline."""
    entries = _entries(await transport.json("/models"), "data")
    models = tuple(str(entry.get("id")) for entry in entries)
    mine = [entry for entry in entries if _is_named(endpoint, entry.get("id"))]
    listing = ModelListing(models, bool(mine))
    # A server of one model, such as llama.cpp, answers to any name.
    entry = next(iter(mine or (entries if len(entries) == 1 else [])), {})
    window = next(filter(None, (_count(entry.get(key)) for key in _WINDOW_KEYS)), 0)
    if window or not entry or entry.get("owned_by") in ("openai", "system", "google"):
        return replace(listing, context_window=window)

    if entry.get("owned_by") == "llamacpp":
        # Its list gives the window that the model was trained for, not the one that it runs with.
        slot = member(await page(transport, endpoint, "/props"), "default_generation_settings")
        return replace(listing, context_window=_count(slot.get("n_ctx")))
    if "models" in await page(transport, endpoint, "/api/ps"):
        return await _ask_ollama(transport, endpoint, listing)
    for loaded in _entries(await page(transport, endpoint, "/api/v0/models"), "data"):  # LM Studio
        if _is_named(endpoint, loaded.get("id")):
            window = _count(loaded.get("loaded_context_length"))
            return replace(listing, context_window=window, provisional=not window)
    return listing


async def page(
    transport: HttpTransport, endpoint: Endpoint, path: str, body: bytes | None = None
) -> dict[str, Any]:
    """A page of a server's own API. It is empty if this is another kind of server."""
    try:
        return await transport.json(endpoint.base_url.removesuffix("/v1") + path, body)
    except ModelError:
        return {}


async def ollama_window(transport: HttpTransport, endpoint: Endpoint) -> int:
    """Zero while the model is not loaded."""
    loaded = _entries(await page(transport, endpoint, "/api/ps"), "models")
    mine = (entry for entry in loaded if _is_named(endpoint, entry.get("name")))
    return _count(next(mine, {}).get("context_length"))


async def _ask_ollama(
    transport: HttpTransport, endpoint: Endpoint, listing: ModelListing
) -> ModelListing:
    if window := await ollama_window(transport, endpoint):
        return replace(listing, context_window=window, is_ollama=True)
    shown = await page(transport, endpoint, "/api/show", encode({"model": endpoint.model}))
    if shown.get("remote_host"):  # it only passes the request on to a hosted model
        about = member(shown, "model_info").items()
        lengths = (_count(value) for key, value in about if key.endswith(".context_length"))
        return replace(listing, context_window=next(lengths, 0))
    stated = re.search(r"num_ctx\s+(\d{1,9})", str(shown.get("parameters")))
    window = int(stated[1]) if stated else _OLLAMA_DEFAULT_WINDOW
    return replace(listing, context_window=window, provisional=True, is_ollama=True)


def _is_named(endpoint: Endpoint, name: object) -> bool:
    model = endpoint.model.lower()
    return str(name).lower() in (model, f"{model}:latest", f"models/{model}")


def _entries(page: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = page.get(key)
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _count(value: object) -> int:
    return value if isinstance(value, int) and 0 < value < 2**31 else 0
