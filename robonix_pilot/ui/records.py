"""Results and calls as JSON, for `ask --json` and `history --json`."""

from __future__ import annotations

import json
from typing import Any

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import ErrorCode, TaskResult


def result_json(result: TaskResult | TaskRecord) -> dict[str, Any]:
    return {
        "task_id": result.task_id,
        "session_id": result.session_id,
        "succeeded": result.verdict is not None and result.error is ErrorCode.NONE,
        "verdict": result.verdict and result.verdict.value,
        "state": result.state.value,
        "error": result.error.value,
        "message": result.message,
        "final_text": result.final_text,
        "usage": vars(result.usage),
        "calls": [call_json(record) for record in result.calls],
    }


def task_json(task: TaskRecord) -> dict[str, Any]:
    return {
        **result_json(task),
        "text": task.text,
        "given_by": task.given_by,
        "source": task.source.name.lower(),
        "accepted": task.accepted,
        "finished": task.finished or None,
        **vars(task.usage),
        "joined": [
            {"task_id": t.task_id, "time": t.accepted, "text": t.text, "given_by": t.given_by}
            for t in task.joined
        ],
        "events": [{"time": e.time, "kind": e.kind, **e.facts} for e in task.events],
    }


def call_json(record: CallRecord) -> dict[str, Any]:
    call = record.call
    try:
        # NaN is refused by the policy, and would make the whole line unreadable as JSON.
        arguments = json.loads(call.arguments_json)
        json.dumps(arguments, allow_nan=False)
    except (ValueError, RecursionError):
        arguments = call.arguments_json
    return {
        "call_id": call.call_id,
        "name": call.name,
        "contract_id": call.contract_id,
        "arguments": arguments,
        "outcome": record.state.value,
        "detail": record.detail,
        "started": record.started or None,
        "finished": record.finished or None,
    }


def json_line(value: object) -> str:
    """ASCII with no control code, whatever the value holds."""
    return json.dumps(value).replace("\x7f", "\\u007f")
