"""A task's `context_json`, which only ROS's and Robonix's messages have, as typed values."""

from __future__ import annotations

import base64
import difflib
import json
import math
from dataclasses import replace
from typing import Any

from robonix_pilot.core import commands
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.commands import Budget, Command
from robonix_pilot.core.images import Image
from robonix_pilot.core.options import Limits
from robonix_pilot.core.tasks import Task, WhenBusy
from robonix_pilot.core.text import TooDeepError, parse_object, sanitize

MAX_OTHER_CHARS = 200_000  # of all but the attachments
MAX_VALUES = 20_000  # parsing more would hold up a stop
# Without one of these, a task would do something else than its sender has asked for.
_CHECKS = {
    *("expect", "budget", "when_busy", "routine", "call", "abort_turn", "stop_all"),
    *("goal", "dry_run", "priority"),
}
_MAINTENANCE = {
    "compact": commands.Maintain.COMPACT,
    "forget": commands.Maintain.FORGET,
    "session_end": commands.Maintain.SESSION_END,
    "robonix_session_end": commands.Maintain.SESSION_END,
}


def with_context(task: Task, context_json: str, limits: Limits) -> Task:
    """Other programs' keys and text are ignored. What was meant for the pilot is never dropped."""
    try:
        keys = _parse(context_json, limits)
    except ValueError as error:
        return replace(task, command=commands.Invalid(f"context_json {error}"))
    if not keys:
        return task
    if abort := _abort(keys):  # whatever else is wrong with it
        return replace(task, command=abort)
    try:
        _refuse_misspelt(keys)
        attachments = _attachments(keys.get("attachments") or [])
        if len(context_json) - sum(len(one.data) * 1.4 for one in attachments) > MAX_OTHER_CHARS:
            raise ValueError(f"it is over {MAX_OTHER_CHARS} characters, attachments aside")
        is_strict = keys.get("strict_expected_turn") is True
        return replace(
            task,
            command=_command(keys) or commands.Instruct(attachments),
            spoken=keys.get("modality") == "voice",
            when_busy=_when_busy(keys.get("when_busy")),
            required_turn_id=str((is_strict and keys.get("expected_turn_id")) or ""),
            expect=_expect(keys.get("expect", "")),
            budget=_budget(keys.get("budget", {})),
            priority=_priority(keys.get("priority", 0)),
        )
    except ValueError as error:
        return replace(task, command=commands.Invalid(f"context_json: {error}"))


def _parse(text: str, limits: Limits) -> JsonObject:
    if len(text) > limits.context_chars:
        raise ValueError(f"is over {limits.context_chars} characters")
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise ValueError(f"has more than {MAX_VALUES} values")
    try:
        return parse_object(text, limits.json_depth) if text else {}
    except TooDeepError as error:
        raise ValueError(f"is refused: {error}") from None
    except ValueError as error:
        if any(f'"{key}"' in text for key in _CHECKS):
            raise ValueError(f"is not valid: {error}") from None
        return {}


def _refuse_misspelt(keys: JsonObject) -> None:
    for key in list(keys.keys() - _CHECKS)[:100]:
        if close := difflib.get_close_matches(key[:40], _CHECKS, n=1, cutoff=0.85):
            raise ValueError(f"there is no key {key!r:.60}; did you mean '{close[0]}'?")


def _abort(keys: JsonObject) -> commands.Abort | None:
    if keys.get("stop_all") is True:
        return commands.Abort()
    if isinstance(target := keys.get("abort"), str):
        return commands.Abort(sanitize(target))
    return commands.Abort(own_session=True) if keys.get("abort_turn") is True else None


def _command(keys: JsonObject) -> Command | None:
    lift = next((one for one in commands.Lift if keys.get(one.value) is True), None)
    maintain = commands.Maintain(
        sum({one.value for key, one in _MAINTENANCE.items() if keys.get(key) is True})
    )
    decision, call, routine = _decision(keys), _call(keys), _routine(keys)
    if call and routine:
        raise ValueError("routine does not go with call")
    if (goal := _goal(keys)) and (call or routine):
        raise ValueError("goal does not go with call or routine")
    return lift or decision or maintain or call or routine or goal


def _goal(keys: JsonObject) -> commands.Achieve | None:
    match keys.get("goal"), keys.get("dry_run", False):
        case None, False:
            return None
        case str(goal), bool(dry_run):
            return commands.Achieve(goal, dry_run)
    raise ValueError("goal must be a text in PDDL; dry_run goes with it, and is true or false")


def _decision(keys: JsonObject) -> commands.Decide | None:
    match keys.get("approve"), keys.get("refuse"):
        case None, None:
            return None
        case str(call_id), None:
            return commands.Decide(call_id, allow=True)
        case None, str(call_id):
            return commands.Decide(call_id, allow=False)
    raise ValueError("give either approve or refuse, with the id of the waiting call")


def _call(keys: JsonObject) -> commands.CallTool | None:
    match keys.get("call"):
        case None:
            return None
        case {"name": str(name)} as call:
            return commands.CallTool(name, _arguments(call))
    raise ValueError("call must be an object with a name, and an object of arguments")


def _routine(keys: JsonObject) -> commands.RunRoutine | None:
    if (name := keys.get("routine")) is None:
        return None
    if not isinstance(name, str):
        raise ValueError("routine must be a name")
    return commands.RunRoutine(name, _arguments(keys))


def _arguments(holder: JsonObject) -> str:
    if not isinstance(arguments := holder.get("arguments", {}), dict):
        raise ValueError("a call must have an object of arguments")
    return json.dumps(arguments, ensure_ascii=False)


def _expect(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("expect must be a condition, as text")
    return value


def _budget(value: Any) -> Budget:
    known = isinstance(value, dict) and value.keys() <= {"tokens", "usd"}
    if not (known and all(type(n) in (int, float) and 0 < n < 1e15 for n in value.values())):
        raise ValueError("budget must be an object with tokens or usd, each above 0")
    return Budget(math.ceil(value.get("tokens", 0)), float(value.get("usd", 0)))


def _priority(value: Any) -> int:
    if type(value) is not int:
        raise ValueError("priority must be a whole number")
    return value


def _when_busy(value: Any) -> WhenBusy | None:
    choices = [choice.value for choice in WhenBusy]
    if value is not None and value not in choices:
        raise ValueError(f"when_busy must be one of {', '.join(choices)}")
    return WhenBusy(value) if value else None


def _attachments(entries: Any) -> tuple[Image, ...]:
    if not isinstance(entries, list):
        raise ValueError("attachments must be a list")
    return tuple(_attachment(entry) for entry in entries)


def _attachment(entry: Any) -> Image:
    url = entry.get("dataUrl") if isinstance(entry, dict) else None
    if not isinstance(url, str) or not url.startswith("data:") or ";base64," not in url:
        raise ValueError("each attachment needs a base64 dataUrl")
    name = str(entry.get("name", ""))
    try:
        return commands.attachment(
            name, base64.b64decode(url.partition(";base64,")[2], validate=True)
        )
    except ValueError:
        raise ValueError(f"the attachment {name!r:.80} is not valid base64") from None
