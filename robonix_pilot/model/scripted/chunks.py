"""Turn a scripted reply into the bytes and pauses of an OpenAI response."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterator
from typing import Any

from robonix_pilot.model.scripted.received import Received
from robonix_pilot.model.scripted.replies import Call, Interruption, Raw, Say

_WORD = re.compile(r"\s*\S+|\s+")


def render(say: Say, request: Received, tokens_per_s: float) -> Raw:
    pace = tokens_per_s if say.tokens_per_s is None else say.tokens_per_s
    streamed = bool(request.body.get("stream"))
    head = {
        "id": "chatcmpl-scripted",
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 0,
        "model": "scripted",
    }

    def event(delta: dict[str, Any], finish: str | None = None) -> bytes:
        return _event({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    parts: list[bytes | float | Interruption] = [say.first_token_s]
    if streamed:
        parts.append(event({"role": "assistant", "content": ""}))
    tokens = 0
    for delta in deltas(say):
        if not isinstance(delta, dict):
            parts.append(delta)
            continue
        tokens += 1
        if pace:
            parts.append(1 / pace)
        if streamed:
            parts.append(event(delta))

    calls = [part for part in say.parts if isinstance(part, Call)]
    finish, prompt = ending(say, request)
    usage = {"prompt_tokens": prompt, "completion_tokens": tokens, "total_tokens": prompt + tokens}
    if streamed:
        parts.append(event({}, finish))
        if (request.body.get("stream_options") or {}).get("include_usage"):
            parts.append(_event({**head, "choices": [], "usage": usage}))
        return Raw(*parts, b"data: [DONE]\n\n")

    text = "".join(part for part in say.parts if isinstance(part, str))
    message: dict[str, Any] = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = [_call(call, _arguments(call)) for call in calls]
    choice = {"index": 0, "message": message, "finish_reason": finish}
    body = json.dumps({**head, "choices": [choice], "usage": usage}).encode()
    return Raw(*parts, body, content_type="application/json")


def ending(say: Say, request: Received) -> tuple[str, int]:
    """Why the reply ends, and the size of its prompt."""
    calls = any(isinstance(part, Call) for part in say.parts)
    prompt = request.tokens if say.prompt_tokens is None else say.prompt_tokens
    return say.finish or ("tool_calls" if calls else "stop"), prompt


def deltas(say: Say) -> Iterator[dict[str, Any] | Interruption]:
    for word in _WORD.findall(say.reasoning):
        yield {"reasoning_content": word}
    index = 0
    for part in say.parts:
        if isinstance(part, str):
            yield from ({"content": word} for word in _WORD.findall(part))
        elif isinstance(part, Call):
            yield {"tool_calls": [{"index": index, **_call(part, "")}]}
            arguments = _arguments(part)
            for start in range(0, len(arguments), 4):
                piece = {"arguments": arguments[start : start + 4]}
                yield {"tool_calls": [{"index": index, "function": piece}]}
            index += 1
        else:
            yield part


def _call(call: Call, arguments: str) -> dict[str, Any]:
    return {
        "id": call.id or f"call_{secrets.token_hex(6)}",
        "type": "function",
        "function": {"name": call.name, "arguments": arguments},
    }


def _arguments(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def _event(chunk: dict[str, Any]) -> bytes:
    return b"data: %s\n\n" % json.dumps(chunk).encode()
