"""The scripted server's Responses API, in terms of its Chat Completions."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from robonix_pilot.model.scripted.strictness import require

Json = dict[str, Any]
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def as_chat(body: Json) -> Json:
    require(body.get("store") is False, "this server stores nothing")
    messages: list[Json] = []
    if "instructions" in body:
        messages.append({"role": "system", "content": body["instructions"]})
    for item in body["input"]:
        if item["type"] == "reasoning":
            require(
                item["encrypted_content"] == f"sealed:{item['id']}", "invalid_encrypted_content"
            )
        elif item["type"] == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            messages[-1].setdefault("tool_calls", []).append(
                {"id": item["call_id"], "function": item}
            )
        elif item["type"] == "function_call_output":
            messages.append(
                {"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}
            )
        else:
            content = item["content"]
            parts = content if isinstance(content, str) else list(map(_part, content))
            messages.append({"role": item["role"], "content": parts})
    tools = [{"function": tool} for tool in body.get("tools", ())]
    return {"messages": messages, **({"tools": tools} if "tools" in body else {})}


def _part(part: Json) -> Json:
    if part["type"] == "input_image":
        return {"type": "image_url", "image_url": {"url": part["image_url"]}}
    return {"type": "text", "text": part["text"]}


class Events:
    """Turns the deltas of one reply into events."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._items: list[Json] = []

    def start(self) -> Iterator[Json]:
        yield self._event("created", response=self._response())

    def delta(self, delta: Json) -> Iterator[Json]:
        if thinking := delta.get("reasoning_content"):
            yield from self._open("reasoning", summary=[])
            yield self._piece("reasoning_summary_text", thinking, summary_index=0)
        elif text := delta.get("content"):
            yield from self._open("message", role="assistant", content=[], status="completed")
            yield self._piece("output_text", text, content_index=0, logprobs=[])
        elif "id" in (call := delta["tool_calls"][0]):
            yield from self._open("function_call", call_id=call["id"], **call["function"])
        else:
            self._items[-1]["arguments"] += call["function"]["arguments"]
            yield self._piece("function_call_arguments", call["function"]["arguments"])

    def end(self, finish: str, prompt: int, completion: int) -> Iterator[Json]:
        yield from self._close()
        usage: Json = {"input_tokens": prompt, "output_tokens": completion}
        usage["total_tokens"] = prompt + completion
        usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
        if reason := _INCOMPLETE.get(finish):
            response = self._response(usage=usage, incomplete_details={"reason": reason})
            yield self._event("incomplete", response=response)
        else:
            yield self._event("completed", response=self._response(usage=usage))

    def _open(self, kind: str, **fields: Any) -> Iterator[Json]:
        if not self._items or self._items[-1]["type"] != kind or "call_id" in fields:
            yield from self._close()
            self._items.append({"type": kind, "id": f"item_{len(self._items)}", **fields})
            yield self._about_item("output_item.added", item=self._items[-1])

    def _close(self) -> Iterator[Json]:
        for item in self._items[-1:]:
            if item["type"] == "reasoning":
                item["encrypted_content"] = f"sealed:{item['id']}"
            yield self._about_item("output_item.done", item=item)

    def _piece(self, kind: str, text: str, **fields: Any) -> Json:
        return self._about_item(
            f"{kind}.delta", item_id=self._items[-1]["id"], delta=text, **fields
        )

    def _about_item(self, kind: str, **fields: Any) -> Json:
        return self._event(kind, output_index=len(self._items) - 1, **fields)

    def _event(self, kind: str, **fields: Any) -> Json:
        return {"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields}

    def _response(self, **fields: Any) -> Json:
        about: Json = {"id": "resp_scripted", "object": "response", "model": "scripted"}
        about |= {"created_at": 0, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        return {**about, "output": self._items, **fields}
