"""What a task's `context_json` asks for."""

from __future__ import annotations

import base64
import json
import math
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.core.options import Limits
from robonix_pilot.core.tasks import WhenBusy
from robonix_pilot.core.text import TooDeepError, parse_object, sanitize

MAX_ATTACHMENTS = 8
MAX_OTHER_CHARS = 200_000  # of all but the attachments
MAX_VALUES = 20_000  # parsing more would hold up a stop


@dataclass(frozen=True)
class Budget:
    tokens: int = 0  # zero is no limit
    usd: float = 0.0

    def within(self, other: Budget) -> Budget:
        return Budget(
            min(filter(None, (self.tokens, other.tokens)), default=0),
            min(filter(None, (self.usd, other.usd)), default=0.0),
        )


@dataclass(frozen=True)
class TaskOptions:
    abort_turn: bool = False
    abort: str | None = None  # a session, task or job id; empty for everything
    clear_stop: bool = False
    compact: bool = False
    forget: bool = False
    session_end: bool = False
    voice: bool = False
    decision: tuple[str, bool] | None = None  # a call id, and whether it is allowed
    when_busy: WhenBusy | None = None
    required_turn_id: str = ""
    attachments: tuple[Image, ...] = ()
    call: ToolCall | None = None  # a direct call, which needs no model
    routine: ToolCall | None = None
    expect: str = ""
    budget: Budget = Budget()
    resume_triggers: bool = False
    problem: str = ""  # why the task must be refused, unless it is a stop

    @property
    def is_maintenance(self) -> bool:
        """True for a maintenance task, such as compaction, which needs no planning."""
        return self.compact or self.forget or self.session_end

    @property
    def is_plain(self) -> bool:
        """The task is nothing but its words."""
        return not (
            self.is_maintenance or self.decision or self.attachments or self.call or self.routine
        )


def read_task_options(context_json: str, limits: Limits) -> TaskOptions:
    """Empty or malformed text has no keys, as in Robonix."""
    if len(context_json) > limits.context_chars:
        return TaskOptions(problem=f"context_json is over {limits.context_chars} characters")
    if len(context_json) > MAX_VALUES and sum(map(context_json.count, ",[{")) > MAX_VALUES:
        return TaskOptions(problem=f"context_json has more than {MAX_VALUES} values")
    try:
        keys = parse_object(context_json, limits.json_depth)
    except TooDeepError as error:
        return TaskOptions(problem=f"context_json is refused: {error}")
    except ValueError:
        return TaskOptions()

    def asks(key: str) -> bool:
        return keys.get(key) is True

    abort = "" if asks("stop_all") else keys.get("abort")
    if isinstance(abort, str):
        return TaskOptions(abort=sanitize(abort))
    if asks("abort_turn"):
        return TaskOptions(abort_turn=True)
    try:
        attachments = _attachments(keys.get("attachments") or [])
        if len(context_json) - sum(len(one.data) * 1.4 for one in attachments) > MAX_OTHER_CHARS:
            raise ValueError(f"it is over {MAX_OTHER_CHARS} characters, attachments aside")
        return TaskOptions(
            clear_stop=asks("clear_stop"),
            compact=asks("compact"),
            forget=asks("forget"),
            session_end=asks("session_end") or asks("robonix_session_end"),
            voice=keys.get("modality") == "voice",
            decision=_decision(keys),
            when_busy=_when_busy(keys.get("when_busy")),
            required_turn_id=str(
                (asks("strict_expected_turn") and keys.get("expected_turn_id")) or ""
            ),
            attachments=attachments,
            call=_call(keys.get("call")),
            routine=_routine(keys),
            expect=_expect(keys.get("expect", "")),
            budget=_budget(keys.get("budget", {})),
            resume_triggers=asks("resume_triggers"),
        )
    except ValueError as error:
        return TaskOptions(problem=f"context_json: {error}")


def _decision(keys: JsonObject) -> tuple[str, bool] | None:
    match keys.get("approve"), keys.get("refuse"):
        case None, None:
            return None
        case str(call_id), None:
            return call_id, True
        case None, str(call_id):
            return call_id, False
    raise ValueError("give either approve or refuse, with the id of the waiting call")


def _call(value: Any) -> ToolCall | None:
    match value:
        case None:
            return None
        case {"name": str(name)} if isinstance(value.get("arguments", {}), dict):
            return ToolCall("", name, json.dumps(value.get("arguments", {}), ensure_ascii=False))
    raise ValueError("call must be an object with a name, and an object of arguments")


def _routine(keys: JsonObject) -> ToolCall | None:
    if keys.get("routine") is None:
        return None
    if not isinstance(keys["routine"], str) or "call" in keys:
        raise ValueError("routine must be a name, and does not go with call")
    return _call({"name": keys["routine"], "arguments": keys.get("arguments", {})})


def _expect(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("expect must be a condition, as text")
    return sanitize(value).strip()


def _budget(value: Any) -> Budget:
    known = isinstance(value, dict) and value.keys() <= {"tokens", "usd"}
    if not (known and all(type(n) in (int, float) and 0 < n < 1e15 for n in value.values())):
        raise ValueError("budget must be an object with tokens or usd, each above 0")
    return Budget(math.ceil(value.get("tokens", 0)), float(value.get("usd", 0)))


def _when_busy(value: Any) -> WhenBusy | None:
    choices = [choice.value for choice in WhenBusy]
    if value is not None and value not in choices:
        raise ValueError(f"when_busy must be one of {', '.join(choices)}")
    return WhenBusy(value) if value else None


def _attachments(entries: Any) -> tuple[Image, ...]:
    if not isinstance(entries, list) or len(entries) > MAX_ATTACHMENTS:
        raise ValueError(f"attachments must be a list of at most {MAX_ATTACHMENTS}")
    return tuple(_attachment(entry) for entry in entries)


def _attachment(entry: Any) -> Image:
    url = entry.get("dataUrl") if isinstance(entry, dict) else None
    if not isinstance(url, str) or not url.startswith("data:") or ";base64," not in url:
        raise ValueError("each attachment needs a base64 dataUrl")
    label = sanitize(f"attachment {entry.get('name', '')!s:.80}".strip())
    try:
        return Image(base64.b64decode(url.partition(";base64,")[2], validate=True), label)
    except ValueError:
        raise ValueError(f"{label} is not valid base64") from None
