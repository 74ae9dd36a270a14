"""OpenAI's Responses API. Nothing is stored there: each request has the whole history."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from robonix_pilot.core.chat import Request, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Message, ToolCall, ToolMessage
from robonix_pilot.model.protocols import protocol
from robonix_pilot.model.protocols.protocol import (
    Body,
    Json,
    ServerDialect,
    call_delta,
    delta,
    member,
)

_ENDINGS = ("completed", "incomplete", "failed")


class ResponsesRenderer:
    def __init__(self, dialect: ServerDialect) -> None:
        self._issuer = dialect.issuer
        self._tools = protocol.ToolLists(_tool)

    def render(self, request: Request, fields: Mapping[str, Any]) -> Body:
        messages, items = protocol.messages_of(request), list[Json]()
        for item in (item for message in messages for item in self._items(message)):
            if items and items[-1].get("role") == item.get("role") == "user":
                items[-1]["content"] += item["content"]  # many templates want roles to alternate
            else:
                items.append(item)
        system = {"instructions": request.system} if request.system else {}
        data = protocol.encode({**system, "input": items})
        return self._tools.body(request, fields, data[1:-1], protocol.text_bytes(data, messages))

    def _items(self, message: Message) -> Iterator[Json]:
        if isinstance(message, ToolMessage):
            kind = "function_call_output"
            yield {"type": kind, "call_id": message.tool_call_id, "output": message.content}
        elif isinstance(message, AssistantMessage):
            parts = protocol.assistant_parts(message, self._issuer)
            yield from (_output(part, message) for part in parts)
        else:
            content = list(map(_input, list(protocol.user_parts(message)) or ["(empty)"]))
            yield {"type": "message", "role": "user", "content": content}


def _input(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    url = f"data:image/jpeg;base64,{protocol.base64_of(part)}"
    return {"type": "input_image", "image_url": url, "detail": "auto"}


def _output(part: str | ToolCall | Json, message: AssistantMessage) -> Json:
    if isinstance(part, ToolCall):
        call = {"call_id": part.id, "name": part.name, "arguments": part.arguments}
        return {"type": "function_call", **call}
    if isinstance(part, str):
        phase = "commentary" if message.calls else "final_answer"
        return {"type": "message", "role": "assistant", "content": part, "phase": phase}
    return part


def _tool(tool: Tool, schema: Json) -> Json:
    # Strict, which is the default here, would make every optional argument required.
    described = {"name": tool.name, "description": tool.description, "parameters": schema}
    return {"type": "function", **described, "strict": False}


class _Texts:
    """A reply can have several messages, and its final answer often repeats its commentary."""

    def __init__(self) -> None:
        self._earlier: list[str] = []
        self._text = ""
        self._is_new = False

    def add(self, piece: str) -> str:
        """What to show. A message is held back for as long as it may be a repeat."""
        self._text += piece
        if self._is_new or not self._earlier:
            return piece
        text = self._text.lstrip()
        if any(earlier.startswith(text.rstrip()) for earlier in self._earlier):
            return ""
        self._is_new = True
        last = self._earlier[-1]
        return text.removeprefix(last) if text.startswith(last) else f"\n{text}"

    def end_message(self) -> str:
        text, is_held = self._text.strip(), bool(self._earlier) and not self._is_new
        self._text, self._is_new = "", False
        if not text or text in self._earlier:
            return ""
        self._earlier.append(text)
        return f"\n{text}" if is_held else ""


class ResponsesTranslator:
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._calls = 0
        self._has_text = self._has_arguments = False
        self._texts = _Texts()

    def __call__(self, event: Json) -> Iterator[Json]:
        kind, item = str(event.get("type")).removeprefix("response."), member(event, "item")
        is_call = item.get("type") == "function_call"
        if kind in ("output_item.added", "output_item.done", *_ENDINGS):
            yield delta(content=self._texts.end_message())
        if kind in ("output_text.delta", "refusal.delta"):
            self._has_text, piece = True, event.get("delta")
            new = self._texts.add(piece) if isinstance(piece, str) else ""
            yield delta(content=new) if new else delta(thinking=piece)  # which is only progress
        elif kind.startswith("reasoning") and kind.endswith(".delta"):
            yield delta(thinking=event.get("delta"))
        elif kind == "output_item.added" and is_call:
            self._calls, self._has_arguments = self._calls + 1, False
            yield call_delta(self._calls, item.get("call_id"), item.get("name"))
        elif kind == "function_call_arguments.delta":
            self._has_arguments = True
            yield call_delta(self._calls, text=event.get("delta"))
        elif kind == "output_item.done" and is_call and not self._has_arguments:
            yield call_delta(self._calls, text=item.get("arguments"))
        elif kind == "output_item.done" and item.get("encrypted_content"):
            block = {key: value for key, value in item.items() if value is not None}
            yield protocol.sealed(self._issuer, self._calls, self._has_text, block)
        elif kind in _ENDINGS:
            yield _ending(kind, member(event, "response"))
        elif kind == "error" or event.get("error"):
            yield {"error": event.get("error") or event}


def _ending(kind: str, response: Json) -> Json:
    if kind == "failed":
        return {"error": response.get("error") or "the response failed"}
    usage, cut = member(response, "usage"), member(response, "incomplete_details").get("reason")
    reason = cut or ("stop" if kind == "completed" else kind)
    counts = usage.get("input_tokens"), usage.get("output_tokens")
    return protocol.ending(reason, *counts, member(usage, "input_tokens_details"))
