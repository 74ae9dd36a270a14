"""Anthropic's Messages API."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from robonix_pilot.core.chat import Purpose, Request, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from robonix_pilot.model.protocols import protocol
from robonix_pilot.model.protocols.protocol import (
    Body,
    Json,
    ServerDialect,
    call_delta,
    delta,
    member,
)

_CACHED = {"type": "ephemeral"}
_THINKING = ("thinking", "redacted_thinking")
_FINE = ("succeeded", "pending")


class MessagesRenderer:
    def __init__(self, dialect: ServerDialect) -> None:
        self._issuer = dialect.issuer
        self._marks = "cache_control" not in dialect.refused
        self._tools = protocol.ToolLists(_tool)

    def render(self, request: Request, fields: Mapping[str, Any]) -> Body:
        messages = protocol.messages_of(request)
        blocks = [list(self._blocks(message)) for message in messages]
        system = [_text(request.system)] if request.system else []
        if self._marks and request.purpose is Purpose.PLAN:
            # The server caches only up to a mark. Old pictures are removed from time to time, so
            # one mark stands before the oldest: what comes before it is never written again.
            pictures = (
                i for i, m in enumerate(messages) if isinstance(m, UserMessage) and m.images
            )
            for marked in (system, *blocks[: next(pictures, 0)][-1:], *blocks[-1:]):
                marked[-1:] = [{**last, "cache_control": _CACHED} for last in marked[-1:]]
        turns: list[Json] = []
        for message, content in zip(messages, blocks, strict=True):
            role = "assistant" if isinstance(message, AssistantMessage) else "user"
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += content
            else:
                turns.append({"role": role, "content": content})
        data = protocol.encode({**({"system": system} if system else {}), "messages": turns})
        return self._tools.body(request, fields, data[1:-1], protocol.text_bytes(data, messages))

    def _blocks(self, message: Message) -> Iterator[Json]:
        if isinstance(message, ToolMessage):
            yield {
                "type": "tool_result",
                "tool_use_id": message.tool_call_id,
                "content": message.content,
                "is_error": message.outcome.value not in _FINE,
            }
        elif isinstance(message, UserMessage):
            yield from map(_block, list(protocol.user_parts(message)) or ["(empty)"])
        else:
            yield from map(_block, protocol.assistant_parts(message, self._issuer))


def _block(part: str | Image | ToolCall | Json) -> Json:
    if isinstance(part, Image):
        source = {"type": "base64", "media_type": "image/jpeg", "data": protocol.base64_of(part)}
        return {"type": "image", "source": source}
    if isinstance(part, ToolCall):
        arguments = json.loads(part.arguments)
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": arguments}
    return _text(part) if isinstance(part, str) else part


def _text(text: str) -> Json:
    return {"type": "text", "text": text if text.strip() else "(empty)"}


def _tool(tool: Tool, schema: Json) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


class MessagesTranslator:
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._thinking: dict[str, tuple[int, bool, Json]] = {}  # by index, with its place
        self._calls = 0
        self._has_text = False
        self._usage: dict[str, int] = {}

    def __call__(self, event: Json) -> Iterator[Json]:
        index, kind = str(event.get("index")), event.get("type")
        if kind == "content_block_start":
            yield from self._start(index, member(event, "content_block"))
        elif kind == "content_block_delta":
            yield from self._piece(index, member(event, "delta"))
        elif kind == "content_block_stop" and index in self._thinking:
            calls, after_text, block = self._thinking.pop(index)
            yield protocol.sealed(self._issuer, calls, after_text, block)
        elif kind == "message_start":
            yield self._ending(member(member(event, "message"), "usage"), None)
        elif kind == "message_delta":
            stop = member(event, "delta")
            yield self._ending(member(event, "usage"), stop.get("stop_reason"))
            details = member(stop, "stop_details")
            why = details.get("explanation") or details.get("category")
            if why and stop.get("stop_reason") == "refusal":
                yield {"error": {"code": "refusal", "message": why}}
        elif event.get("error"):
            yield event

    def _start(self, index: str, block: Json) -> Iterator[Json]:
        if block.get("type") in _THINKING:
            self._thinking[index] = self._calls, self._has_text, block
        elif block.get("type") == "tool_use":
            self._calls += 1
            yield call_delta(index, block.get("id"), block.get("name"), block.get("input") or "")
        else:
            yield from self._piece(index, block)

    def _piece(self, index: str, piece: Json) -> Iterator[Json]:
        if index in self._thinking:
            block = self._thinking[index][2]
            for key in piece.keys() & {"thinking", "signature"}:
                block[key] = f"{block.get(key) or ''}{piece[key]}"
            yield delta(thinking=piece.get("thinking"))
        elif "partial_json" in piece:
            yield call_delta(index, text=piece["partial_json"])
        elif piece.get("text"):
            self._has_text = True
            yield delta(content=piece["text"])

    def _ending(self, usage: Json, reason: object) -> Json:
        self._usage |= {name: count for name, count in usage.items() if type(count) is int}
        fresh, read, written = (
            self._usage.get(f"{part}input_tokens", 0)
            for part in ("", "cache_read_", "cache_creation_")
        )
        details = {"cached_tokens": read, "cache_write_tokens": written}
        output = self._usage.get("output_tokens")
        return protocol.ending(reason, fresh + read + written, output, details)
