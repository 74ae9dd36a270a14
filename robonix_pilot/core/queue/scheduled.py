"""Tasks for later: entries of the queue that have a time."""

from __future__ import annotations

import asyncio
import time
from dataclasses import replace
from datetime import datetime

from robonix_pilot.core.chat import Usage
from robonix_pilot.core.events import Observer
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.queue import Queue
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.status import ScheduledTask
from robonix_pilot.core.storage import Hold, Journal, JournalError, Later
from robonix_pilot.core.tasks import ErrorCode, Task, TaskError
from robonix_pilot.core.waits import Notifier, first_of

MAX_TASKS = 100
MAX_AHEAD_S = 366 * 86_400
LATE_S = 60.0  # what is later than this does not start by itself
LONGEST_SLEEP_S = 5.0  # the wall clock may be set meanwhile
CLOCK_SET_S = 1.0  # the two clocks never drift apart so far between two looks
MISSED = "its time passed while the pilot was down, or the clock was set"


class ScheduledTasks:
    def __init__(self, queue: Queue, journal: Journal, publish: Observer) -> None:
        self.active = True  # or what comes due is held
        self._queue = queue
        self._journal = journal
        self._publish = publish
        self._added = Notifier()
        self._sharing: set[Entry] = set()  # those with a budget, until they start
        self._offset = time.time() - time.monotonic()

    def entries(self) -> list[tuple[Entry, Later]]:
        """Those whose time has not come, soonest first."""
        records = ((entry, entry.record) for entry in self._queue.unstarted)
        found = [
            (one, record.later) for one, record in records if record.scheduled and record.later
        ]
        return sorted(found, key=lambda pair: pair[1].due)

    def all(self) -> list[ScheduledTask]:
        return [_listed(entry, later) for entry, later in self.entries()]

    async def add(self, task: Task, later: Later) -> str:
        """Returns what to tell the planner, once the task is on the disk. Raises RefusedError."""
        if len(self.entries()) >= MAX_TASKS:
            raise RefusedError(f"{MAX_TASKS} tasks are already set for later")
        try:
            await self._journal.sync()  # so that nothing is queued for a disk that is full
            self._follow_clock()
            record = replace(self._queue.record_for(task), later=later, scheduled=True)
            self._queue.add(entry := Entry(record, Submission(task, self._publish)))
        except (JournalError, TaskError) as error:
            raise RefusedError(f"it was not set: {error}") from None
        self._sharing.add(entry)
        self._added.notify()
        try:
            await self._journal.sync()
        except JournalError as error:
            self._queue.end([entry], TaskError(ErrorCode.JOURNAL_FAILED, str(error)))
            raise RefusedError(f"it was not set: {error}") from None
        return f"job {later.id}: {_listed(entry, later)}."

    async def cancel(self, id_: str) -> bool:
        """False if there is no such task, or it has started."""
        unstarted = self._queue.unstarted
        found = [one for one in unstarted if one.record.later and one.record.later.id == id_]
        self._queue.end(found, TaskError(ErrorCode.ABORTED, "it was cancelled"))
        await self._queue.reported()
        return bool(found)

    def hold_all(self, cause: str) -> None:
        for entry, _ in self.entries():
            if entry.record.hold is Hold.NONE:
                self._queue.hold(entry, cause, Hold.WITH_TRIGGERS)

    def held_with_triggers(self) -> list[Entry]:
        return [entry for entry, _ in self.entries() if entry.record.hold is Hold.WITH_TRIGGERS]

    def release_all(self) -> None:
        for entry in self.held_with_triggers():
            self._queue.hold(entry, "", Hold.NONE)

    def charge(self, origin: str, usage: Usage) -> None:
        """What a task spends is gone for each task that shares its budget."""
        self._sharing = {one for one in self._sharing if not (one.work or one.ended.is_set())}
        for entry in self._sharing:
            later = entry.record.later
            if later and later.origin == origin and later.has_budget:
                self._queue.note(entry, later=later.after(usage))

    async def run(self) -> None:
        self._sharing |= {entry for entry in self._queue.unstarted if entry.record.later}
        while True:
            self._follow_clock()
            left = [self._take_if_due(entry, later) for entry, later in self.entries()]
            if 0 in left:
                self._queue.advance()
            ahead = [seconds for seconds in left if seconds]
            timeout = min([LONGEST_SLEEP_S, *ahead]) if ahead else None
            await first_of(self._added.future, timeout=timeout)

    def _follow_clock(self) -> None:
        """If the clock has been set, "in ten minutes" still means what it meant."""
        offset = time.time() - time.monotonic()
        jump, self._offset = offset - self._offset, offset
        for entry, later in self.entries() if abs(jump) > CLOCK_SET_S else ():
            if later.is_relative:
                self._queue.note(entry, later=replace(later, due=later.due + jump))

    def _take_if_due(self, entry: Entry, later: Later) -> float:
        """Returns the seconds that are left."""
        if (left := later.due - time.time()) > 0:
            return left
        hold, cause = entry.record.hold, entry.record.hold_cause
        if hold is Hold.WITH_TRIGGERS:  # resuming those must not set it off at a wrong time
            hold, cause = Hold.HELD, f"its time came while it was held: {cause}"
        elif hold is Hold.NONE and not self.active:
            hold, cause = Hold.HELD, "its time came while the pilot was not active"
        elif hold is Hold.NONE and -left > LATE_S:
            hold, cause = (
                Hold.HELD,
                "its time passed while the pilot was down, or the clock jumped",
            )
        self._queue.change(entry, scheduled=False, hold=hold, hold_cause=cause)
        return 0


def _listed(entry: Entry, later: Later) -> ScheduledTask:
    return ScheduledTask(later.id, entry.task.text, later.due, entry.task.session_id)


def due_time(in_s: float | None, at: str) -> float:
    """In seconds since the epoch. Raises RefusedError."""
    if (in_s is None) == (not at):
        raise RefusedError("give either in_s or at")
    ahead = _seconds_until(at) if in_s is None else in_s
    if not 0 <= ahead <= MAX_AHEAD_S:
        raise RefusedError("the time must be in the future, and within a year")
    return time.time() + ahead


def _seconds_until(at: str) -> float:
    try:
        return datetime.fromisoformat(at.replace("Z", "+00:00")).timestamp() - time.time()
    except (ValueError, OverflowError):
        raise RefusedError(f"{at!r:.60} is not a time such as 2030-01-31T18:00") from None


async def sleep_until(due: float) -> bool:
    """By the wall clock. False if that time is long past."""
    while (left := due - time.time()) > 0:  # noqa: ASYNC110 - a clock that is set sends no event
        await asyncio.sleep(min(left, LONGEST_SLEEP_S))
    return -left <= LATE_S
