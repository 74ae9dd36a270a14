"""The scripted server's Messages API, in terms of its Chat Completions."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from robonix_pilot.model.scripted.strictness import require

Json = dict[str, Any]
_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
_REASONS |= {"content_filter": "refusal"}
_MAX_CACHE_MARKS = 4


def as_chat(body: Json) -> Json:
    require(body.get("max_tokens"), "max_tokens is required")
    require(json.dumps(body).count('"cache_control"') <= _MAX_CACHE_MARKS, "too many cache marks")
    messages = [{"role": "system", "content": block["text"]} for block in body.get("system", ())]
    for message in body["messages"]:
        messages += _messages(message["role"], message["content"])
    tools = [
        {"function": {"name": tool["name"], "parameters": tool["input_schema"]}}
        for tool in body.get("tools", ())
    ]
    return {"messages": messages, **({"tools": tools} if "tools" in body else {})}


def _messages(role: str, blocks: list[Json]) -> Iterator[Json]:
    parts, calls = list[Json](), list[Json]()
    for block in blocks:
        if block["type"] == "tool_result":
            require(not parts, "results must come first in their message")
            yield {
                "role": "tool",
                "tool_call_id": block["tool_use_id"],
                "content": block["content"],
            }
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            calls.append({"id": block["id"], "function": function})
        elif block["type"] == "image":
            url = "data:{media_type};base64,{data}".format(**block["source"])
            parts.append({"type": "image_url", "image_url": {"url": url}})
        elif block["type"] == "text":
            require(block["text"].strip(), "a text block is empty")
            parts.append(block)
        else:
            require(
                block["signature"] == _signature(block["thinking"]),
                "invalid signature in thinking block",
            )
    if parts or calls:
        yield {"role": role, "content": parts, **({"tool_calls": calls} if calls else {})}


def _signature(thinking: str) -> str:
    return f"signed:{len(thinking)}"


class Events:
    """Turns the deltas of one reply into events."""

    def __init__(self) -> None:
        self._index, self._kind, self._thinking = -1, "", ""

    def start(self) -> Iterator[Json]:
        message: Json = {
            "id": "msg_scripted",
            "type": "message",
            "role": "assistant",
            "content": [],
        }
        message |= {"model": "scripted", "usage": {"input_tokens": 0, "output_tokens": 0}}
        yield {"type": "message_start", "message": message}

    def delta(self, delta: Json) -> Iterator[Json]:
        if thinking := delta.get("reasoning_content"):
            yield from self._open({"type": "thinking", "thinking": "", "signature": ""})
            self._thinking += thinking
            yield self._piece(type="thinking_delta", thinking=thinking)
        elif text := delta.get("content"):
            yield from self._open({"type": "text", "text": ""})
            yield self._piece(type="text_delta", text=text)
        elif "id" in (call := delta["tool_calls"][0]):
            name = call["function"]["name"]
            yield from self._open({"type": "tool_use", "id": call["id"], "name": name, "input": {}})
        else:
            yield self._piece(type="input_json_delta", partial_json=call["function"]["arguments"])

    def end(self, finish: str, prompt: int, completion: int) -> Iterator[Json]:
        yield from self._close()
        usage = {"input_tokens": prompt, "output_tokens": completion}
        reason = {"stop_reason": _REASONS.get(finish, finish)}
        yield {"type": "message_delta", "delta": reason, "usage": usage}
        yield {"type": "message_stop"}

    def _open(self, block: Json) -> Iterator[Json]:
        if block["type"] != self._kind or "id" in block:
            yield from self._close()
            self._index, self._kind = self._index + 1, block["type"]
            yield {"type": "content_block_start", "index": self._index, "content_block": block}

    def _piece(self, **piece: str) -> Json:
        return {"type": "content_block_delta", "index": self._index, "delta": piece}

    def _close(self) -> Iterator[Json]:
        if self._kind == "thinking":
            yield self._piece(type="signature_delta", signature=_signature(self._thinking))
        if self._kind:
            yield {"type": "content_block_stop", "index": self._index}
