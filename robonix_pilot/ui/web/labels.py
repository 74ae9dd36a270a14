"""The words of `ui.wording`, as the page gets them. It has no table of its own."""

from __future__ import annotations

import json
from typing import Any

from google.protobuf import json_format

from robonix_pilot.control.messages import decode, pb
from robonix_pilot.core.status import TaskStatus
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.rpc.schema import Message
from robonix_pilot.ui.wording import (
    CALLS,
    PILOT_STATES,
    QUEUE_STATES,
    UNKNOWN,
    Label,
    cause_of,
    task_label,
)


def script() -> str:
    """The module labels.js: the labels of pilots and calls, by the Control API's enum names."""
    labels = {f"STATE_{state.name}": _pair(label) for state, label in PILOT_STATES.items()}
    labels |= {f"CALL_STATE_{state.name}": _pair(label) for state, label in CALLS.items()}
    labels |= {f"QUEUE_STATE_{one.name}": _pair(label) for one, label in QUEUE_STATES.items()}
    labels["UNKNOWN"] = _pair(UNKNOWN)
    return f"export const LABELS = {json.dumps(labels)};\n"


def as_json(message: Message) -> dict[str, Any]:
    """Each task in a status or a list also gets its `label` and its `cause`."""
    shown: dict[str, Any] = json_format.MessageToDict(message, preserving_proto_field_name=True)
    if isinstance(message, pb.PilotStatus):
        shown.setdefault("front", {}).update(_words(decode(TaskStatus, message.front)))
        for entry, task in zip(shown.get("tasks", ()), message.tasks, strict=True):
            entry.update(_words(decode(TaskStatus, task)))
    elif isinstance(message, pb.ListTasksResponse):
        for entry, task in zip(shown.get("tasks", ()), message.tasks, strict=True):
            entry.update(_words(decode(TaskRecord, task)))
    return shown


def _words(task: TaskStatus | TaskRecord) -> dict[str, object]:
    return {"label": _pair(task_label(task)), "cause": cause_of(task.message)}


def _pair(label: Label) -> tuple[str, str]:
    return label.words, label.tone.value
