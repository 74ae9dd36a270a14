"""Write a request as JSON, serialising only what is new since the conversation's last round."""

from __future__ import annotations

import base64
import hashlib
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from robonix_pilot.core.chat import Purpose, Request, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Message, ToolMessage, UserMessage
from robonix_pilot.model.schemas import simplify
from robonix_pilot.model.stream.assembler import MESSAGE_EXTRAS
from robonix_pilot.model.stream.calls import CALL_EXTRAS

EXTRAS = frozenset(MESSAGE_EXTRAS + CALL_EXTRAS)
_CONVERSATIONS = 32
_TOOL_LISTS = 4


def encode(value: object) -> bytes:
    # "replace": half a surrogate pair would make a server refuse every later request.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def image_part(image: Image) -> dict[str, Any]:
    url = "data:image/jpeg;base64," + base64.b64encode(image.data).decode()
    return {"type": "image_url", "image_url": {"url": url}}


@dataclass(frozen=True)
class Body:
    data: bytes
    text_bytes: int  # the messages without their pictures
    tools: Mapping[str, bool]  # by name, whether the tool takes arguments


@dataclass(frozen=True)
class _History:
    messages: tuple[Message, ...] = ()
    data: bytes = b""  # each message with a comma before it
    text_bytes: int = 0


@dataclass(frozen=True)
class _ToolList:
    tools: tuple[Tool, ...]
    data: bytes
    takes_arguments: Mapping[str, bool]


class Renderer:
    def __init__(self, *, strict_roles: bool = False, extras: frozenset[str] = EXTRAS) -> None:
        self._strict_roles = strict_roles
        self._extras = extras  # the reasoning fields that go back to this server
        self._histories: dict[int, _History] = {}
        self._tool_lists: list[_ToolList] = []

    def render(self, request: Request, fields: Mapping[str, Any]) -> Body:
        """`fields` are the body's other members, and include the model."""
        messages = request.messages
        if request.purpose is Purpose.LOOK:
            messages = tuple(_pictures_first(messages))
        settled = self._settled(messages)
        tail, tail_bytes = self._serialise(messages, len(settled.messages), None)
        tools = self._tool_list(request.tools)
        system = encode({"role": "system", "content": request.system}) if request.system else b""
        history = [settled.data, tail] if system else [(settled.data + tail)[1:]]
        data = b"".join(
            [encode(fields)[:-1], tools.data, b',"messages":[', system, *history, b"]}"]
        )
        return Body(data, len(system) + settled.text_bytes + tail_bytes, tools.takes_arguments)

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
        data, text_bytes = self._serialise(messages, len(known.messages), end)
        history = _History(messages[:end], known.data + data, known.text_bytes + text_bytes)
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
        pictures = (image for m in new if isinstance(m, UserMessage) for image in m.images)
        return data, len(data) - sum(len(image.data) for image in pictures) * 4 // 3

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

    def _tool_list(self, tools: tuple[Tool, ...]) -> _ToolList:
        for known in self._tool_lists:
            if known.tools is tools or known.tools == tools:
                return known
        functions = [
            {"name": t.name, "description": t.description, "parameters": simplify(t.schema)}
            for t in tools
        ]
        listed = encode([{"type": "function", "function": function} for function in functions])
        made = _ToolList(
            tools,
            b',"tools":' + listed if tools else b"",
            {tool.name: _takes_arguments(tool.schema) for tool in tools},
        )
        self._tool_lists = [made, *self._tool_lists[: _TOOL_LISTS - 1]]
        return made


def _pictures_first(messages: Sequence[Message]) -> Iterator[Message]:
    """A small model only captions a picture that follows the question."""
    for message in messages:
        if isinstance(message, UserMessage) and message.images:
            yield replace(message, text="")
            yield replace(message, images=())
        else:
            yield message


def _takes_arguments(schema: Mapping[str, Any]) -> bool:
    keys = ("properties", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf")
    return any(schema.get(key) for key in keys)


def _user(messages: Sequence[UserMessage]) -> dict[str, Any]:
    parts: list[dict[str, Any]] = []

    def write(text: str) -> None:
        if text and parts and parts[-1]["type"] == "text":
            parts[-1]["text"] += "\n\n" + text
        elif text:
            parts.append({"type": "text", "text": text})

    for message in messages:
        write(message.text)
        for image in message.images:
            write(f"{image.label}:" if image.label else "")
            parts.append(image_part(image))
    if any(message.images for message in messages):
        return {"role": "user", "content": parts}
    return {"role": "user", "content": parts[0]["text"] if parts else "(empty)"}
