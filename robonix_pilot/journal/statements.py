"""The SQL that records each thing that the engine reports."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.messages import Message, ToolMessage, UserMessage
from robonix_pilot.core.storage import OpenBatch, QueueRecord
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.journal.queue_rows import entry_json, task_json
from robonix_pilot.journal.rows import describe_image, message_body

Statement = tuple[str, Sequence[Any]]

REPEATING_KEPT = 64
TOOL_LISTS_KEPT = 64
_KEEP_FRAME = "INSERT OR IGNORE INTO frames (digest, jpeg) VALUES (?, ?)"


def for_event(event: events.Event) -> Iterator[Statement]:
    task = (event.session_id, event.task_id)

    def event_row(kind: str, **body: object) -> Statement:
        sql = (
            "INSERT INTO happenings (session_id, task_id, time, kind, body) VALUES (?, ?, ?, ?, ?)"
        )
        return sql, (*task, event.time, kind, json.dumps(body))

    match event.body:
        case events.Accepted(text, source, _, given_by):
            yield (
                "INSERT OR IGNORE INTO tasks"
                " (session_id, task_id, turn_id, source, text, accepted, given_by)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*task, event.turn_id, source.value, text, event.time, given_by),
            )
        case events.Decided(call_id, allowed, by):
            yield event_row("allowed" if allowed else "refused", call_id=call_id, by=by)
        case events.Finished(result):
            ending = (result.state.value, result.error.value, result.message, result.final_text)
            yield (
                "UPDATE tasks SET finished = ?, state = ?, error = ?, message = ?, final_text = ?,"
                " verdict = ?, usage = ?, waiting = NULL"
                " WHERE session_id = ? AND task_id = ? AND finished IS NULL",
                (event.time, *ending, result.verdict.value, json.dumps(vars(result.usage)), *task),
            )
            yield "DELETE FROM queue WHERE session_id = ? AND task_id = ?", task
        case events.ToolsOffered(digest, tools_json):
            yield (
                "INSERT OR IGNORE INTO tool_lists (digest, body) VALUES (?, ?)",
                (digest, tools_json),
            )
            yield (
                "DELETE FROM tool_lists WHERE id <= (SELECT max(id) FROM tool_lists) - ?",
                (TOOL_LISTS_KEPT,),
            )
            yield "UPDATE tasks SET tools = ? WHERE session_id = ? AND task_id = ?", (digest, *task)
        case events.Planned(_, calls):
            yield from (_call(task, record) for record in calls)
        case events.CallChanged(record) if record.state.final or not record.detail:  # no progress
            yield _call(task, record)
        case events.ModelCalled(purpose, duration_s, usage, text, error):
            facts = {"purpose": purpose.value, "duration_s": duration_s, **vars(usage)}
            yield event_row("model", **facts, text=text, error=error)
        case events.ImageShown(image):
            described = describe_image(image)
            yield _KEEP_FRAME, (described["digest"], image.data)
            yield event_row("image", **described)
        case events.Notice(text):
            yield event_row("notice", text=text)
        case events.StatusChanged(state, waiting_for, text):
            if state is not State.ACTIVE or waiting_for is Wait.RETRY:
                yield event_row(
                    "status", state=state.value, waiting_for=waiting_for.value, text=text
                )


def for_messages(
    session_id: str, messages: Mapping[int, Message], retire_below: int | None
) -> Iterator[Statement]:
    retire = "UPDATE messages SET position = NULL WHERE session_id = ? AND position"
    if retire_below is not None:
        yield f"{retire} < ?", (session_id, retire_below)
    for position, message in messages.items():
        body = message_body(message)
        yield f"{retire} = ?", (session_id, position)
        yield (
            "INSERT INTO messages (session_id, position, time, body) VALUES (?, ?, ?, ?)",
            (session_id, position, time.time(), json.dumps(body)),
        )
        if isinstance(message, UserMessage):
            for image, described in zip(message.images, body["images"], strict=True):
                yield _KEEP_FRAME, (described["digest"], image.data)
        pending = isinstance(message, ToolMessage) and message.outcome is CallState.PENDING
        if body.get("call_id") and not pending:
            yield "UPDATE calls SET told = 1 WHERE call_id = ?", (body["call_id"],)


def for_enqueuing(record: QueueRecord) -> Iterator[Statement]:
    task = record.task
    yield (
        "REPLACE INTO queue (session_id, task_id, task, entry) VALUES (?, ?, ?, ?)",
        (task.session_id, task.task_id, task_json(task), entry_json(record)),
    )


def for_queue_change(record: QueueRecord) -> Iterator[Statement]:
    yield (
        "UPDATE queue SET entry = ? WHERE session_id = ? AND task_id = ?",
        (entry_json(record), record.task.session_id, record.task.task_id),
    )


def for_opening(task_id: str, opened: OpenBatch) -> Iterator[Statement]:
    batch = opened.batch
    yield from (_call((batch.session_id, task_id), record) for record in opened.calls)
    call_ids = json.dumps([call.call_id for call in batch.calls])
    yield (
        "INSERT INTO open_batches (batch_id, session_id, task_id, round, side_effects, call_ids)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (batch.batch_id, batch.session_id, task_id, batch.round, opened.side_effects, call_ids),
    )


def for_closing(batch_id: str, note: str, cleared_by: str | None) -> Iterator[Statement]:
    if cleared_by is not None:
        yield (
            "INSERT INTO happenings (session_id, task_id, time, kind, body)"
            " SELECT session_id, task_id, ?, 'cleared', ? FROM open_batches WHERE batch_id = ?",
            (time.time(), json.dumps({"by": cleared_by}), batch_id),
        )
    if note:
        yield (
            "UPDATE calls SET detail = detail || ? WHERE call_id IN"
            " (SELECT value FROM open_batches, json_each(call_ids) WHERE batch_id = ?)",
            (f" (Later: {note}.)", batch_id),
        )
    yield "DELETE FROM open_batches WHERE batch_id = ?", (batch_id,)


def for_repeating(digest: str) -> Iterator[Statement]:
    yield "INSERT OR REPLACE INTO repeating (digest) VALUES (?)", (digest,)
    yield "DELETE FROM repeating WHERE id <= last_insert_rowid() - ?", (REPEATING_KEPT,)


def _call(task: tuple[str, str], record: CallRecord) -> Statement:
    call = record.call
    fixed = (
        call.call_id,
        *task,
        call.name,
        call.provider_id,
        call.contract_id,
        call.arguments_json,
    )
    return (
        "INSERT INTO calls (call_id, session_id, task_id, name, provider_id, contract_id,"
        " arguments, state, detail, started_early, started, finished, path, value, goal)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (call_id) DO UPDATE SET state = excluded.state, detail = excluded.detail,"
        " started_early = excluded.started_early, started = excluded.started,"
        " finished = excluded.finished, value = excluded.value, goal = excluded.goal",
        (
            *fixed,
            record.state.value,
            record.detail,
            record.started_early,
            record.started,
            record.finished,
            record.path,
            record.value_json,
            record.goal and sanitize(record.goal.words),
        ),
    )
