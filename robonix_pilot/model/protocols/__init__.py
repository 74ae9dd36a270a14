"""The model APIs. All that differs between them is in `PROTOCOLS`."""

from __future__ import annotations

from collections.abc import Mapping

from robonix_pilot.model.protocols import anthropic, chat, responses
from robonix_pilot.model.protocols.protocol import Protocol

PROTOCOLS: Mapping[str, Protocol] = {
    "chat": Protocol(
        path="/chat/completions",
        sdk="httpx2",  # any server may speak it, so it has no one maker
        fields={"stream_options": {"include_usage": True}},
        optional=chat.EXTRAS | {"stream_options"},
        renderer=chat.ChatRenderer,
        translator=lambda issuer: lambda chunk: [chunk],
    ),
    "responses": Protocol(
        path="/responses",
        sdk="openai",
        fields={"store": False, "include": ["reasoning.encrypted_content"]},
        optional=frozenset({"include"}),
        renderer=responses.ResponsesRenderer,
        translator=responses.ResponsesTranslator,
    ),
    "anthropic": Protocol(
        path="/messages",
        sdk="anthropic",
        fields={"max_tokens": 8192},
        optional=frozenset({"cache_control"}),
        renderer=anthropic.MessagesRenderer,
        translator=anthropic.MessagesTranslator,
    ),
}
