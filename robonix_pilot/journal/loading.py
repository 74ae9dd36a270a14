"""What a pilot reads back from its journal."""

from __future__ import annotations

import json
import logging
import sqlite3
from dataclasses import replace

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.messages import Message, UserMessage
from robonix_pilot.core.storage import OpenBatch, OpenTask, QueueRecord, Waiting
from robonix_pilot.core.tasks import Source, Task, Wait
from robonix_pilot.journal.queue_rows import read_record
from robonix_pilot.journal.rows import DAMAGE, calls_of, read_call, read_message

log = logging.getLogger(__name__)


def history(db: sqlite3.Connection, session_id: str) -> tuple[int, list[Message]]:
    rows = db.execute(
        "SELECT position, body FROM messages"
        " WHERE session_id = ? AND position IS NOT NULL ORDER BY position",
        [session_id],
    ).fetchall()
    if not rows:
        return 0, []
    stored = len(rows)
    # The size cap or a rescue may have taken some messages. Only the end of the session is whole.
    first = rows[-1][0] - len(rows) + 1
    rows = [row for position, row in enumerate(rows, first) if row[0] == position]
    messages: list[Message] = []
    for _, body in reversed(rows):
        try:
            messages.append(read_message(db, body))
        except DAMAGE:
            log.warning(
                "A message of session %.80r is damaged: only later ones are used", session_id
            )
            break
    while len(messages) < stored and messages and not isinstance(messages[-1], UserMessage):
        messages.pop()  # no server takes a result without its call
    return rows[-1][0] + 1 - len(messages), messages[::-1]


def open_batches(db: sqlite3.Connection) -> list[OpenBatch]:
    found = []
    for row in db.execute("SELECT * FROM open_batches ORDER BY id").fetchall():
        rows = calls_of(db, row["session_id"], row["task_id"])
        calls = tuple(read_call(c) for c in rows if c["call_id"] in json.loads(row["call_ids"]))
        sent = tuple(record.call for record in calls)
        batch = Batch(row["batch_id"], row["session_id"], row["round"], sent)
        found.append(OpenBatch(batch, bool(row["side_effects"]), calls))
    return found


def open_tasks(db: sqlite3.Connection) -> list[OpenTask]:
    found = []
    for row in db.execute("SELECT * FROM tasks WHERE finished IS NULL ORDER BY id").fetchall():
        task = Task(row["text"], row["task_id"], row["session_id"], Source(row["source"]))
        calls = calls_of(db, task.session_id, task.task_id)
        untold = frozenset(call["call_id"] for call in calls if not call["told"])
        try:
            stored = json.loads(row["waiting"] or "null")
            waiting = stored and Waiting(**{**stored, "kind": Wait(stored["kind"])})
        except DAMAGE:  # the task then ends as interrupted
            waiting = None
        records = tuple(map(_with_path, calls))
        found.append(OpenTask(task, row["turn_id"], records, untold, waiting))
    return found


def queued(db: sqlite3.Connection) -> list[QueueRecord]:
    found = []
    for row in db.execute("SELECT * FROM queue ORDER BY id").fetchall():
        try:
            found.append(read_record(row))
        except DAMAGE:  # if it has been accepted, it ends as interrupted
            log.error("The queue's entry of task %.130r is damaged", row["task_id"])
    return found


def _with_path(row: sqlite3.Row) -> CallRecord:
    return replace(read_call(row), path=row["path"] or "", value_json=row["value"] or "")
