"""Signed or encrypted reasoning goes back only after the very prompt that it was written for.

Claude refuses a request in which the system text, a tool or a message has changed before such a
block. So each reply with one is stamped with a digest of all that came before it. The stamp is
stored with the reply, and so it also holds after a restart.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from typing import Any

from robonix_pilot.core.chat import Request
from robonix_pilot.core.messages import AssistantMessage, Message, ToolMessage, UserMessage
from robonix_pilot.core.text import parse_value
from robonix_pilot.model.protocols.protocol import SEALED, encode

_STAMP = "written_after"
_DETAILS = "reasoning_details"  # where gateways such as OpenRouter put Claude's blocks


def without_stale_reasoning(request: Request) -> Request:
    if not any(map(_sealed_keys, request.messages)):
        return request
    prefix, messages = _Prefix(request), []
    for message in request.messages:
        keys = _sealed_keys(message)
        if keys and isinstance(message, AssistantMessage) and not prefix.fits(message):
            extras = {key: value for key, value in message.extras.items() if key not in keys}
            message = replace(message, extras=extras)
        prefix.add(message)
        messages.append(message)
    return replace(request, messages=tuple(messages))


def stamped(reply: AssistantMessage, sent: Request) -> AssistantMessage:
    if not _sealed_keys(reply):
        return reply
    prefix = _Prefix(sent)
    for message in sent.messages:
        prefix.add(message)
    return replace(reply, extras={**reply.extras, _STAMP: prefix.stamp(reply)})


class _Prefix:
    def __init__(self, request: Request) -> None:
        tools = [(tool.name, tool.description, tool.schema) for tool in request.tools]
        self._digest = hashlib.sha256(encode([request.system, tools]))

    def add(self, message: Message) -> None:
        if isinstance(message, ToolMessage):
            self._digest.update(encode([message.tool_call_id, message.content]))
        elif isinstance(message, UserMessage):
            self._digest.update(encode([message.text, [one.label for one in message.images]]))
            for image in message.images:
                self._digest.update(image.data)
        else:
            self._digest.update(encode([_parts(message), _sealed_keys(message)]))

    def fits(self, reply: AssistantMessage) -> bool:
        return reply.extras.get(_STAMP) == self.stamp(reply)

    def stamp(self, reply: AssistantMessage) -> str:
        """A block between calls also depends on those before it, which the pilot may correct."""
        place = max((block["place"] for block in reply.extras.get(SEALED, ())), default=0)
        digest = self._digest.copy()
        digest.update(json.dumps(_parts(reply)[:place]).encode())
        return digest.hexdigest()[:32]


def _parts(message: AssistantMessage) -> list[Any]:
    return [message.text, *([c.id, c.name, parse_value(c.arguments)] for c in message.calls)]


def _sealed_keys(message: Message) -> list[str]:
    """Other reasoning stays: some servers refuse a call that comes back without it."""
    if not isinstance(message, AssistantMessage) or not message.extras:
        return []
    details = message.extras.get(_DETAILS)
    if isinstance(details, list) and any("anthropic" in str(one.get("format")) for one in details):
        return [_DETAILS, "reasoning"]
    return [SEALED] if SEALED in message.extras else []
