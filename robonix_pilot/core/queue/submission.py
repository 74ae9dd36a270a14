"""A task from its arrival to its one final status."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.events import Accepted, Admission, Body, Event, Finished, Observer
from robonix_pilot.core.state.conditions import Condition
from robonix_pilot.core.tasks import ErrorCode, State, Task, TaskError, TaskResult, Verdict
from robonix_pilot.core.text import sanitize

log = logging.getLogger(__name__)

_STOPS = (ErrorCode.ABORTED, ErrorCode.REPLACED, ErrorCode.INTERRUPTED)


def tell(observers: Iterable[Observer | None], event: Event) -> None:
    for observer in observers:
        try:
            if observer is not None:
                observer(event)
        except Exception:  # an observer's fault must not reach the robot
            log.exception("an observer failed")


def state_after(error: TaskError) -> State:
    if error.code is ErrorCode.STOP_UNCONFIRMED:
        return State.STOP_UNCONFIRMED
    return State.STOPPED if error.code in _STOPS else State.FAILED


@dataclass(eq=False)
class Submission:
    task: Task
    publish: Observer | None  # to everybody; None for what only the sender should hear of
    observer: Observer | None = None
    turn_id: str = ""
    anonymous: bool = False  # its sender gave it no id
    repeat: bool = False
    flooding: bool = False  # it is refused, and left out of the journal
    expect: Condition | None = None
    refusal: TaskError | None = None  # it ends with this, unless its audio turns out to be a stop
    result: asyncio.Future[TaskResult] = field(default_factory=asyncio.Future)
    finished: bool = False  # not result.done(): the sender may have cancelled its future
    # In place of `publish`, for an end that is not final: the next process holds the task.
    publish_end: Observer | None = None

    def emit(self, body: Body, also: Iterable[Observer | None] = ()) -> None:
        """Text is made safe for SQLite, protobuf and DDS here, so that no observer has to."""
        texts = {name: value for name, value in vars(body).items() if isinstance(value, str)}
        if unsafe := {
            name: safe for name, text in texts.items() if (safe := sanitize(text)) != text
        }:
            body = replace(body, **unsafe)  # type: ignore[arg-type]
        task = self.task
        event = Event(
            task.task_id, task.session_id, self.turn_id or task.task_id, time.time(), body
        )
        tell([self.publish, self.observer, *also], event)

    def accept(self, admission: Admission) -> None:
        self.emit(Accepted(self.task.text, self.task.source, admission, self.task.given_by.name))

    def finish(
        self,
        state: State,
        error: ErrorCode,
        message: str,
        final_text: str = "",
        calls: Iterable[CallRecord] = (),
        verdict: Verdict | None = None,
        usage: Usage | None = None,
    ) -> None:
        """Give the task its final status, unless it has one."""
        if self.finished:
            return
        self.finished = True
        ids = (self.task.task_id, self.task.session_id)
        verdict, usage = verdict or Verdict.of(error), usage or Usage()
        result = TaskResult(
            *ids, state, error, sanitize(message), final_text, tuple(calls), verdict, usage
        )
        self.publish = self.publish_end or self.publish
        self.emit(Finished(result))
        if not self.result.done():
            self.result.set_result(result)

    def fail(self, error: TaskError, calls: Iterable[CallRecord] = ()) -> None:
        """End a task that has no turn."""
        log.warning("task %.40s was not run: %s", self.task.task_id, error)
        self.finish(state_after(error), error.code, str(error), calls=calls)
