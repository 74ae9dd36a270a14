"""Chat Completions. Only what is new since the conversation's last round is serialised."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.chat import Request, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Message, ToolMessage, UserMessage
from robonix_pilot.model.protocols.protocol import (
    Body,
    Json,
    ServerDialect,
    ToolLists,
    base64_of,
    encode,
    messages_of,
    text_bytes,
    user_parts,
)

MESSAGE_EXTRAS = (
    "reasoning_content",
    "reasoning",
    "reasoning_text",
    "reasoning_opaque",
    "reasoning_details",
    "extra_content",
)
CALL_EXTRAS = ("extra_content", "thought_signature", "provider_specific_fields")
EXTRAS = frozenset(MESSAGE_EXTRAS + CALL_EXTRAS)

_CONVERSATIONS = 32
# What Gemini's manual gives for a call that another model has written.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


@dataclass(frozen=True)
class _History:
    messages: tuple[Message, ...] = ()
    data: bytes = b""  # each message with a comma before it
    text_bytes: int = 0


class ChatRenderer:
    def __init__(self, dialect: ServerDialect) -> None:
        self._strict_roles = dialect.strict_roles
        self._extras = EXTRAS - dialect.refused  # the reasoning fields that go back to this server
        self._unsigned = _UNSIGNED if dialect.signs_calls else {}
        self._histories: dict[int, _History] = {}
        self._tools = ToolLists(_tool)

    def render(self, request: Request, fields: Mapping[str, Any]) -> Body:
        messages = messages_of(request)
        settled = self._settled(messages)
        tail, tail_bytes = self._serialise(messages, len(settled.messages), None)
        system = encode({"role": "system", "content": request.system}) if request.system else b""
        history = [settled.data, tail] if system else [(settled.data + tail)[1:]]
        listed = b"".join([b'"messages":[', system, *history, b"]"])
        return self._tools.body(
            request, fields, listed, len(system) + settled.text_bytes + tail_bytes
        )

    def _settled(self, messages: tuple[Message, ...]) -> _History:
        """All but the last user messages, which may yet be joined by others or replaced."""
        end = len(messages)
        while end and isinstance(messages[end - 1], UserMessage):
            end -= 1
        if not end:
            return _History()
        known = self._histories.pop(id(messages[0]), _History())
        # Tuples compare their items by identity first, so this costs next to nothing.
        if messages[: len(known.messages)] != known.messages:
            known = _History()
        data, size = self._serialise(messages, len(known.messages), end)
        history = _History(messages[:end], known.data + data, known.text_bytes + size)
        self._histories[id(messages[0])] = history
        if len(self._histories) > _CONVERSATIONS:
            del self._histories[next(iter(self._histories))]
        return history

    def _serialise(
        self, messages: tuple[Message, ...], start: int, end: int | None
    ) -> tuple[bytes, int]:
        after_tool = start > 0 and isinstance(messages[start - 1], ToolMessage)
        new = messages[start:end]
        data = b"".join(b"," + encode(message) for message in self._messages(new, after_tool))
        return data, text_bytes(data, new)

    def _messages(self, messages: Sequence[Message], after_tool: bool) -> Iterator[dict[str, Any]]:
        for kind, group in itertools.groupby(messages, type):
            run = list(group)
            if kind is UserMessage:
                if after_tool and self._strict_roles:
                    yield {"role": "assistant", "content": "Noted."}
                # Many chat templates demand that roles alternate.
                yield _user([message for message in run if isinstance(message, UserMessage)])
            for message in run:
                if isinstance(message, AssistantMessage):
                    yield self._assistant(message)
                elif isinstance(message, ToolMessage):
                    call_id = self._id(message.tool_call_id)
                    yield {"role": "tool", "tool_call_id": call_id, "content": message.content}
            after_tool = kind is ToolMessage

    def _assistant(self, message: AssistantMessage) -> dict[str, Any]:
        rendered = {"role": "assistant", "content": message.text or None}
        calls = [
            {
                "id": self._id(call.id),
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
                **self._unsigned,
                **self._accepted(call.extras),
            }
            for call in message.calls
        ]
        rest = {"tool_calls": calls} if calls else {"content": message.text or "(no reply)"}
        return {**rendered, **rest, **self._accepted(message.extras)}

    def _accepted(self, extras: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in extras.items() if name in self._extras}

    def _id(self, call_id: str) -> str:
        """Mistral takes exactly nine letters or digits, whichever server made the call."""
        if not self._strict_roles or re.fullmatch("[A-Za-z0-9]{9}", call_id):
            return call_id
        return hashlib.sha256(call_id.encode()).hexdigest()[:9]


def _tool(tool: Tool, schema: Json) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": schema}
    return {"type": "function", "function": function}


def _user(messages: Sequence[UserMessage]) -> Json:
    parts: list[Json] = []
    for part in (part for message in messages for part in user_parts(message)):
        if isinstance(part, Image):
            url = f"data:image/jpeg;base64,{base64_of(part)}"
            parts.append({"type": "image_url", "image_url": {"url": url}})
        elif parts and parts[-1]["type"] == "text":
            parts[-1]["text"] += "\n\n" + part
        else:
            parts.append({"type": "text", "text": part})
    if any(message.images for message in messages):
        return {"role": "user", "content": parts}
    return {"role": "user", "content": parts[0]["text"] if parts else "(empty)"}
