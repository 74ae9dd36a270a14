"""The words of `ui.wording`, as the page gets them. It has no table of states of its own."""

from __future__ import annotations

import json
from typing import Any

from google.protobuf import json_format

from robonix_pilot.control.messages import decode, enum_name, pb
from robonix_pilot.core.status import TaskStatus
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import State
from robonix_pilot.rpc.schema import Message
from robonix_pilot.ui import wording
from robonix_pilot.ui.wording import Label, cause_of, pilot_label, task_label

TABLE = {
    **{f"STATE_{one.name}": label for one, label in wording.STATES.items()},
    **{f"CALL_STATE_{one.name}": label for one, label in wording.CALLS.items()},
    **{f"QUEUE_STATE_{one.name}": label for one, label in wording.QUEUE_STATES.items()},
    "NO_LINK": wording.NO_LINK,
    "STOP_NOT_ANSWERED": wording.STOP_NOT_ANSWERED,
    "UNKNOWN": wording.UNKNOWN,
}


def script() -> str:
    """The module labels.js, by the Control API's enum names."""
    return f"export const LABELS = {json.dumps({k: _shown(v) for k, v in TABLE.items()})};\n"


def as_json(message: Message) -> dict[str, Any]:
    """Each task in a status or in the history also gets its `label` and its `cause`."""
    shown: dict[str, Any] = json_format.MessageToDict(message, preserving_proto_field_name=True)
    if isinstance(message, pb.PilotStatus):
        for entry, task in zip(shown.get("tasks", ()), message.tasks, strict=True):
            entry.update(_words(decode(TaskStatus, task)))
    elif isinstance(message, pb.HistoryPage):
        for field in ("tasks", "also"):
            for entry, task in zip(shown.get(field, ()), getattr(message, field), strict=True):
                entry.update(_words(decode(TaskRecord, task)))
    return shown


def summary(status: Message, last: TaskRecord | None) -> dict[str, Any]:
    """The status with the pilot's `label`, and the `last` task that has ended."""
    shown, state = as_json(status), enum_name("State", status.state)
    known = State.__members__.get(state)
    shown["label"] = _shown(pilot_label(known, last) if known else wording.UNKNOWN)
    if last:
        failed = wording.has_failed(last)
        shown["last"] = {"text": last.text[:300], "number": last.number, "failed": failed}
        shown["last"] |= _words(last)
    return shown


def _words(task: TaskStatus | TaskRecord) -> dict[str, object]:
    return {"label": _shown(task_label(task)), "cause": cause_of(task.message)}


def _shown(label: Label) -> tuple[str, str]:
    return label.words, label.tone.value
