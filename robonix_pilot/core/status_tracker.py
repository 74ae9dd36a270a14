"""The status, folded from the event stream."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.status import PilotStatus, TaskStatus
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.text import shorten

# The status is published whole and often, so it shows only the newest of everything.
RECENT_TASKS = 10
RECENT_CALLS = 32
SHOWN_IN_LINE = 16  # of the started tasks that wait for a part; there may be thousands
TEXT_CHARS = 4000
DETAIL_CHARS = 400

_Key = tuple[str, str]
_URGENCY = {State.WAITING_INPUT: 2, State.STOPPING: 1, State.ACTIVE: 1}


class StatusTracker:
    def __init__(self) -> None:
        self._tasks: dict[_Key, TaskStatus] = {}
        self._turns: dict[_Key, int] = {}  # the running turns, with the round of their reply
        self._queued: dict[_Key, TaskStatus] = {}  # kept apart, since there may be thousands
        self._ended: dict[_Key, None] = {}

    def observe(self, event: events.Event) -> None:
        key, body = (event.session_id, event.task_id), event.body
        known = self._tasks.get(key) or self._queued.get(key)
        task = known or TaskStatus(
            event.task_id, event.session_id, started=event.time, turn_id=event.turn_id
        )
        match body:
            case events.Accepted(text, _, admission, given_by):
                queued = admission is events.Admission.QUEUED
                state = State.QUEUED if queued else State.ACTIVE
                task = replace(task, text=shorten(text, TEXT_CHARS), state=state, given_by=given_by)
            case events.TurnStarted(text):
                self._turns[key] = -1
                task = replace(task, text=shorten(text, TEXT_CHARS), state=State.ACTIVE)
                task = replace(task, waiting_for=Wait.NONE, message="")
            case events.StatusChanged(state, waiting_for, message, call):
                task = replace(
                    task, state=state, waiting_for=waiting_for, message=message, waiting_call=call
                )
            case events.Notice(text):
                task = replace(task, message=text)
            case events.TextChunk(round_, text):
                so_far = task.reply if self._turns.get(key) == round_ else ""
                self._turns[key] = round_
                task = replace(task, reply=(so_far + text)[-TEXT_CHARS:])
            case events.Planned(_, calls):
                task = replace(task, calls=_merged(task.calls, calls))
            case events.CallChanged(record):
                task = replace(task, calls=_merged(task.calls, (record,)))
            case events.ContextMeasured(tokens, window):
                task = replace(task, context_tokens=tokens, context_window_tokens=window)
            case events.Finished(result):
                ran_to_its_end = result.state is State.COMPLETED
                task = replace(
                    task,
                    state=result.state,
                    waiting_for=Wait.NONE,
                    waiting_call=None,
                    error=result.error,
                    message=result.message,
                    reply=result.final_text[-TEXT_CHARS:] or ("" if ran_to_its_end else task.reply),
                    finished=event.time,
                    verdict=result.verdict,
                )
                self._retire(key)
        if task.state is State.QUEUED and key not in self._turns:
            self._queued[key] = task
        else:
            self._queued.pop(key, None)
            self._tasks[key] = task

    def snapshot(
        self, unconfirmed: tuple[CallRecord, ...], *, active: bool, queued: int
    ) -> PilotStatus:
        """It has so many of the `queued` tasks."""
        shown = [self._tasks[key] for key in (*self._ended, *self._turns)]
        front = max(reversed(shown), key=lambda t: _URGENCY.get(t.state, 0), default=TaskStatus())
        state = front.state
        if unconfirmed:
            state = State.STOP_UNCONFIRMED
            if not front.waiting_call and HOW_TO_CLEAR not in front.message:  # as after a restart
                front = replace(front, message=f"{front.message} {HOW_TO_CLEAR}".strip())
        elif not active and state is not State.STOPPING:
            state = State.INACTIVE
        elif state is State.STOP_UNCONFIRMED:
            state = State.STOPPED  # confirmed or cleared since
        elif state is State.QUEUED:  # which is a task's state only
            state = State.IDLE
        for_a_part = (task for task in self._tasks.values() if _waits_in_line(task))
        tasks = [task for task in self._tasks.values() if not _waits_in_line(task)]
        tasks += islice(for_a_part, max(queued, SHOWN_IN_LINE))
        tasks += islice(self._queued.values(), queued)
        oldest_first = sorted(tasks, key=lambda task: task.started)
        return PilotStatus(state, front, tuple(oldest_first), unconfirmed)

    def _retire(self, key: _Key) -> None:
        self._turns.pop(key, None)
        self._ended[key] = None
        if len(self._ended) > RECENT_TASKS:
            oldest = next(iter(self._ended))
            del self._ended[oldest], self._tasks[oldest]


def _waits_in_line(task: TaskStatus) -> bool:
    return task.state is State.QUEUED and task.waiting_for is Wait.NONE


def _merged(known: tuple[CallRecord, ...], news: tuple[CallRecord, ...]) -> tuple[CallRecord, ...]:
    """A plan puts its calls in the model's order; a change leaves a call in its place."""
    records = {record.call.call_id: record for record in known}
    for record in news:
        if len(news) > 1:
            records.pop(record.call.call_id, None)
        records[record.call.call_id] = replace(record, detail=shorten(record.detail, DETAIL_CHARS))
    merged = tuple(records.values())
    goals = [one for one in merged[:-RECENT_CALLS] if one.goal and not one.state.final]
    return (*goals, *merged[-RECENT_CALLS:])
