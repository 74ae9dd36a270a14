"""The entries of the queue as the journal stores them."""

from __future__ import annotations

import base64
import json
import sqlite3
from dataclasses import fields
from typing import Any

from robonix_pilot.core.commands import Budget, CallTool, Command, Instruct, RunRoutine
from robonix_pilot.core.images import Image
from robonix_pilot.core.storage import Hold, Later, QueueRecord
from robonix_pilot.core.tasks import Firing, Person, Source, Standing, Task, WhenBusy


def task_json(task: Task) -> str:
    """Without its login, which no journal may have."""
    body: dict[str, object] = {
        "text": task.text,
        "source": task.source.value,
        "expect": task.expect,
        "budget": vars(task.budget),
        "spoken": task.spoken,
        "when_busy": task.when_busy and task.when_busy.value,
        "automatic": task.automatic,
        "firing": task.firing and task.firing.routine,
        "given_by": task.given_by.name,
    }
    match task.command:
        case Instruct(pictures):
            body["pictures"] = [[p.label, base64.b64encode(p.data).decode()] for p in pictures]
        case CallTool(name, arguments):
            body["call"] = [name, arguments]
        case RunRoutine(name, arguments):
            body["routine"] = [name, arguments]
    return json.dumps(body)


def entry_json(record: QueueRecord) -> str:
    body = vars(record) | {"hold": record.hold.value, "later": record.later and vars(record.later)}
    del body["task"]
    return json.dumps(body)


def read_record(row: sqlite3.Row) -> QueueRecord:
    """Raises one of `rows.DAMAGE`."""
    asked, entry = json.loads(row["task"]), json.loads(row["entry"])
    standing, later = Standing(entry["standing"]), entry.get("later")
    task = Task(
        text=asked["text"],
        task_id=row["task_id"],
        session_id=row["session_id"],
        source=Source(asked["source"]),
        command=_command(asked),
        expect=asked.get("expect", ""),
        budget=Budget(**asked.get("budget", {})),
        spoken=asked.get("spoken", False),
        when_busy=asked["when_busy"] and WhenBusy(asked["when_busy"]),
        automatic=asked.get("automatic", False),
        priority=entry["priority"],
        given_by=Person(asked.get("given_by", "")),
        firing=Firing(asked["firing"], standing) if asked.get("firing") else None,
    )
    decoded = {
        "standing": standing,
        "hold": Hold(entry["hold"]),
        "later": later
        and Later(**{f.name: later[f.name] for f in fields(Later) if f.name in later}),
    }
    decoded |= {key: tuple(value) for key, value in entry.items() if isinstance(value, list)}
    return QueueRecord(task, **(entry | decoded))


def _command(asked: dict[str, Any]) -> Command:
    if "call" in asked:
        return CallTool(*asked["call"])
    if "routine" in asked:
        return RunRoutine(*asked["routine"])
    pictures = asked.get("pictures", ())
    return Instruct(tuple(Image(base64.b64decode(data), label) for label, data in pictures))
