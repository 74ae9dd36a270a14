"""What a task's `context_json` asks for."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import Image
from robonix_pilot.core.options import Limits
from robonix_pilot.core.tasks import WhenBusy
from robonix_pilot.core.text import TooDeepError, parse_object, sanitize

MAX_ATTACHMENTS = 8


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
    problem: str = ""  # why the task must be refused, unless it is a stop

    @property
    def is_maintenance(self) -> bool:
        """The task looks after its session, and plans nothing."""
        return self.compact or self.forget or self.session_end


def read_task_options(context_json: str, limits: Limits) -> TaskOptions:
    """Empty or malformed text has no keys, as in Robonix."""
    if len(context_json) > limits.context_chars:
        return TaskOptions(problem=f"context_json is over {limits.context_chars} characters")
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
            attachments=_attachments(keys.get("attachments") or []),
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
