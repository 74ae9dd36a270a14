"""One task in the queue."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from typing import Protocol

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.commands import CallTool
from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.status import QueueEntry, QueueState
from robonix_pilot.core.storage import Hold, QueueRecord
from robonix_pilot.core.tasks import State, Task, TaskError, Wait
from robonix_pilot.core.text import shorten
from robonix_pilot.core.waits import Notifier

LISTED_CHARS = 300  # of a task's text, so that a full queue fits in one message
_NAME_CHARS = 60
_WAITS = {QueueState.PAUSED: Wait.PAUSED, QueueState.HELD: Wait.HELD}


class PartUser(Protocol):
    """The calls of a turn, as they share the robot."""

    @property
    def needed_parts(self) -> frozenset[str]:
        """Those that it keeps, uses now, or waits for."""

    def can_rest(self) -> bool:
        """Whether it could go on from here, after another task has used its parts."""

    def come_to_rest(self, *, anywhere: bool) -> bool:
        """Cancel the calls that can be made again. True once no call uses the robot."""


class Work(Protocol):
    """The turn of an entry that has started."""

    @property
    def task_ids(self) -> list[str]: ...

    @property
    def pausing(self) -> PartUser: ...

    def on_state(self) -> None:
        """Its entry has begun or ceased to wait."""

    def stop(self, why: TaskError) -> None: ...


class Entry:
    def __init__(
        self, record: QueueRecord, submission: Submission, earlier: Sequence[CallRecord] = ()
    ) -> None:
        self.record = record  # what outlives the process
        self.submission = submission
        self.earlier = earlier  # the calls that an earlier process has made for it
        self.work: Work | None = None
        self.parts: frozenset[str] = frozenset()  # that it has now
        self.expected: frozenset[str] = frozenset()  # that its first call will probably need
        self.give_way = ""  # why it is asked to pause
        self.paused = False  # it is at rest, and has given up its parts
        self.blocked = ""  # why it does not get the parts that it needs
        self.blocker = ""  # who is in its way; it changes too often for an event
        self.moved = False  # an operator has put it where it is
        self.replaces = False  # it has stopped the tasks of its session, to take their place
        self.overdue = False  # it has been reported as waiting for too long
        self.changed = Notifier()
        self.ended = asyncio.Event()
        self._waits_since: float | None = time.monotonic()
        self._waited_s = 0.0

    @property
    def task(self) -> Task:
        return self.submission.task

    @property
    def key(self) -> tuple[str, str]:
        return self.task.session_id, self.task.task_id

    @property
    def ids(self) -> list[str]:
        """All that a stop can name it by."""
        later = self.record.later
        own = self.work.task_ids if self.work else [self.task.task_id]
        return [*own, *filter(None, [later.id, later.origin] if later else [])]

    @property
    def origin(self) -> str:
        """The id of the task that a person or a trigger gave: itself, or one that led to it."""
        later = self.record.later
        return (later and later.origin) or self.task.task_id

    @property
    def name(self) -> str:
        """For a sentence about it."""
        if isinstance(command := self.task.command, CallTool):
            return command.name
        return f'"{shorten(self.task.text, _NAME_CHARS)}"'

    @property
    def order(self) -> tuple[int, int, float]:
        """The least goes first."""
        return -self.record.priority, -self.record.standing, self.record.position

    def outranks(self, other: Entry) -> bool:
        """Whether it may pause the other."""
        return self.order[:2] < other.order[:2]

    @property
    def state(self) -> QueueState:
        hold = self.record.hold
        if self.work and not self.paused:
            return QueueState.WAITING if self.blocked else QueueState.RUNNING
        if hold in (Hold.HELD, Hold.WITH_TRIGGERS):
            return QueueState.HELD
        if hold is Hold.PAUSED or self.paused:
            return QueueState.PAUSED
        return QueueState.SCHEDULED if self.record.scheduled else QueueState.WAITING

    @property
    def reason(self) -> str:
        """Why it does not run, or is about to pause."""
        return self.record.hold_cause or self.give_way or self.blocked

    @property
    def whole_reason(self) -> str:
        is_blocked = self.blocker and self.reason == self.blocked
        return f"{self.blocked}, which {self.blocker}" if is_blocked else self.reason

    @property
    def waiting_s(self) -> float:
        """Since it last ran."""
        return 0.0 if self._waits_since is None else time.monotonic() - self._waits_since

    @property
    def waited_s(self) -> float:
        """In all."""
        return self._waited_s + self.waiting_s

    def listed(self) -> QueueEntry:
        task, later = self.task, self.record.later
        return QueueEntry(
            task_id=task.task_id,
            session_id=task.session_id,
            text=shorten(task.text, LISTED_CHARS),
            priority=self.record.priority,
            state=self.state,
            reason=self.whole_reason,
            parts=tuple(sorted(self.parts)),
            accepted=self.record.accepted,
            due=later.due if later and self.record.scheduled else 0.0,
            overdue=self.overdue,
            resumable=self.record.hold is not Hold.NONE,
        )

    def as_status(self) -> StatusChanged:
        """While it does not run."""
        return StatusChanged(State.QUEUED, _WAITS.get(self.state, Wait.NONE), self.reason)

    def start(self, work: Work) -> None:
        self.work = work
        self._count_waiting()

    def announce(self) -> None:
        """Call it after each change of its state."""
        self._count_waiting()
        self.changed.notify()
        if self.work:
            self.work.on_state()
        elif not self.record.scheduled:
            self.submission.emit(self.as_status())

    def _count_waiting(self) -> None:
        waits = self.state is not QueueState.RUNNING
        if not waits or self.record.hold is not Hold.NONE or self._waits_since is None:
            self._waited_s, self.overdue = self.waited_s, False
            self._waits_since = time.monotonic() if waits else None
