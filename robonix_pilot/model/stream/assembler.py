"""Assemble a reply from a response's bytes, and refuse one that is cut, empty or an error."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core.chat import CallClosed, Fault, ModelError, Reply, TextDelta, Usage
from robonix_pilot.core.messages import AssistantMessage
from robonix_pilot.model import faults
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.protocols.chat import MESSAGE_EXTRAS
from robonix_pilot.model.protocols.protocol import SEALED, Translator
from robonix_pilot.model.stream.calls import CallCollector
from robonix_pilot.model.stream.sse import EventReader
from robonix_pilot.model.stream.text import LEAKED, Start, TextFilter, well_formed

_CUT = ("length", "max_tokens", "max_output_tokens")
_FULL = ("model_length", "model_context_window_exceeded")
_FILTERED = (
    *("content_filter", "safety", "recitation", "prohibited_content", "sensitive", "refusal"),
    *("blocklist", "spii", "image_safety"),
)
_NORMAL = (
    "stop",
    "tool_calls",
    "tool_call",
    "function_call",
    "tool_use",
    "end_turn",
    "eos",
    "eos_token",
    "stop_sequence",
    "complete",
)


@dataclass(frozen=True)
class Expected:
    """What the request says about its reply."""

    tools: Mapping[str, bool] = field(default_factory=dict)  # whether each takes arguments
    max_chars: int = 200_000
    max_tokens: int = 0
    context_window: int = 0
    start: Start = Start.SPEAKING
    shifts_at: int = 0  # past this many tokens, the server drops the start of the prompt


class Assembler:
    def __init__(
        self, endpoint: Endpoint, expected: Expected, translate: Translator = lambda chunk: [chunk]
    ) -> None:
        self._translate = translate
        self.chars = 0  # grows only with real output, so it measures progress
        self.text = TextFilter(expected.tools, expected.start)
        self._endpoint = endpoint
        self._expected = expected
        self._events = EventReader(8 * expected.max_chars + 65536)
        self._calls = CallCollector(expected.tools)
        self._closed = 0
        self._extras: dict[str, Any] = {}
        self._finish = ""
        self.usage = Usage()
        self._has_content = False

    @property
    def done(self) -> bool:
        return self._events.done

    def feed(self, data: bytes) -> Iterator[TextDelta | CallClosed]:
        return self._read(self._events.feed(data))

    def end(self) -> Iterator[TextDelta | CallClosed | Reply]:
        yield from self._read(self._events.end())
        if self._events.foreign:
            raise faults.not_a_model_server(self._endpoint)
        self._check_ending()
        calls = self._calls.finish()
        rest, written = self.text.finish()
        # A parser that works may still let a tag, or a copy of its call, into the text.
        if written and (not calls or written - {"", *(call.name for call in calls)}):
            raise ModelError(LEAKED, Fault.PERMANENT)
        if not calls and not self.text.text.strip():
            raise ModelError("the model gave an empty reply", Fault.EMPTY)
        if rest:
            yield TextDelta(rest)
        yield from map(CallClosed, calls[self._closed :])
        extras = {k: well_formed(v) if isinstance(v, str) else v for k, v in self._extras.items()}
        yield Reply(AssistantMessage(self.text.text.strip(), calls, extras), self.usage)

    def _check_ending(self) -> None:
        finish, usage, expected = self._finish, self.usage, self._expected
        # vLLM reports `tool_calls` for a call that the token limit cut.
        at_limit = 0 < expected.max_tokens <= usage.completion_tokens
        full = 0 < expected.context_window <= usage.prompt_tokens + usage.completion_tokens + 1
        shifted = 0 < expected.shifts_at < usage.tokens
        if shifted or finish in _FULL or (finish in _CUT and full and not at_limit):
            raise ModelError("the context window filled up during the reply", Fault.OVERFLOW)
        if finish in _CUT or at_limit:
            raise ModelError("the reply was cut by the token limit", Fault.TRUNCATED)
        if finish.partition(":")[0] in _FILTERED:  # Gemini adds the category
            raise ModelError(faults.FILTERED, Fault.REFUSED)
        if finish and finish not in _NORMAL:
            reason = self._endpoint.quote(finish)
            raise ModelError(f"the model server broke off the reply ({reason})", Fault.TRANSIENT)
        if not finish and not self.done:
            raise ModelError("the model's stream ended before the reply did", Fault.TRANSIENT)

    def _read(self, events: Iterable[Any]) -> Iterator[TextDelta | CallClosed]:
        objects = (event for event in events if isinstance(event, dict))
        for chunk in (chunk for event in objects for chunk in self._translate(event)):
            choice = first_object(chunk.get("choices"))
            if chunk.get("error") or chunk.get("object") == "error" or choice.get("error"):
                raise faults.classify(self._endpoint, 200, choice if choice.get("error") else chunk)
            if isinstance(usage := chunk.get("usage") or choice.get("usage"), dict):
                self.usage = read_usage(usage)
            # A last chunk may repeat the whole `message`, which counts only if nothing came before.
            delta = choice.get("delta") or (None if self.chars else choice.get("message"))
            if isinstance(delta, dict):
                yield from self._delta(delta)
            finish = choice.get("finish_reason")
            if finish and finish != "null" and (not self._finish or self._finish in _NORMAL):
                self._finish = str(finish).lower()

    def _delta(self, delta: dict[str, Any]) -> Iterator[TextDelta | CallClosed]:
        for name in MESSAGE_EXTRAS:
            if value := delta.get(name):
                self._keep(name, value)
        if isinstance(thinking := delta.get("thinking"), str):  # it is progress, and no more
            self._count(len(thinking))
        if blocks := _objects(delta.get(SEALED)):
            self._extras.setdefault(SEALED, []).extend(blocks)
        content = delta.get("content") or delta.get("refusal")
        if isinstance(content, list):
            self._count(sum(len(json.dumps(p)) for p in _objects(content) if "text" not in p))
            texts = (part.get("text") for part in _objects(content) if part.get("type") == "text")
            content = "".join(text for text in texts if isinstance(text, str))
        if content and isinstance(content, str):
            self._count(len(content))
            self._has_content = True
            if shown := self.text.feed(content):
                yield TextDelta(shown)
        for fragment in _objects(delta.get("tool_calls") or delta.get("function_call")):
            self._count(self._calls.add(fragment))
            for call in self._calls.closed():
                self._closed += 1
                yield CallClosed(call)

    def _keep(self, name: str, value: Any) -> None:
        self._count(len(value) if isinstance(value, str) else len(json.dumps(value)))
        if not self._has_content and name != "extra_content":
            self.text.thinking_is_separate()
        before = self._extras.get(name)
        if isinstance(value, list):
            value = _join_details(before if isinstance(before, list) else [], value)
        elif isinstance(value, str) and isinstance(before, str):
            value = before + value
        self._extras[name] = value

    def _count(self, chars: int) -> None:
        self.chars += chars
        if self.chars > self._expected.max_chars:
            raise ModelError(
                f"the reply passed vlm.max_reply_chars ({self._expected.max_chars})",
                Fault.TRUNCATED,
            )


def _objects(value: Any) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def first_object(value: Any) -> dict[str, Any]:
    return next(iter(_objects(value)), {})


def read_usage(stated: Any) -> Usage:
    usage = first_object(stated)
    details = first_object(usage.get("prompt_tokens_details"))
    counts = (
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
        details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        details.get("cache_write_tokens"),
    )
    prompt, completion, read, written = (int(_amount(count) or 0) for count in counts)
    return Usage(prompt, completion, read, written, _amount(usage.get("cost")))


def _amount(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < 2**31 else None


def _join_details(blocks: list[Any], pieces: list[Any]) -> list[Any]:
    """OpenRouter streams a reasoning block in pieces, and wants it back whole."""
    for piece in _objects(pieces):
        last = blocks[-1] if blocks else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(piece.get("type")))
        if key and all(last.get(name) == piece.get(name) for name in ("type", "index")):
            text = f"{last.get(key) or ''}{piece.get(key) or ''}"
            last.update({name: value for name, value in piece.items() if value}, **{key: text})
        else:
            blocks.append(piece)
    return blocks
