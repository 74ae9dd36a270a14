"""The one queue: which task starts when, and what a stop or a shutdown does to them all."""

from __future__ import annotations

import asyncio
import bisect
import itertools
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.commands import Instruct, Maintain
from robonix_pilot.core.events import Admission, Observer
from robonix_pilot.core.options import Limits
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.parts import PartSharing
from robonix_pilot.core.queue.starting import has_room, is_its_turn
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.storage import Hold, Journal, QueueRecord
from robonix_pilot.core.tasks import ErrorCode, Standing, Task, TaskError, WhenBusy
from robonix_pilot.core.waits import Background

MAX_ENTRIES = 10_000
MAX_PICTURE_BYTES = 100_000_000  # of the attachments of all the entries
# For so long, the next task of a session keeps its claim on the parts that the last one had.
# Without that, a task further back would get them while this one's first call is being planned.
FIRST_CALL_S = 15.0
ENDED_PER_PASS = 16  # of the loop, so that a long queue does not hold up the next stop

_ORDER = attrgetter("order")


@dataclass(frozen=True)
class Engine:
    """What the queue needs of the rest of the pilot."""

    start: Callable[[Entry], None]  # gives it a turn, which calls `finish`; raises TaskError
    unconfirmed: Callable[[], Sequence[CallRecord]]  # the calls that were not seen to end
    stops_settled: Callable[[], Awaitable[None]]
    on_change: Callable[[], None]


class Queue:
    """An entry starts when its session is free. It then waits for each part that it needs."""

    def __init__(self, journal: Journal, limits: Limits, engine: Engine) -> None:
        self.started: list[Entry] = []  # in their order
        self.unstarted: list[Entry] = []  # likewise
        self._journal = journal
        self._limits = limits
        self._engine = engine
        self._reports = Background()
        self._positions = itertools.count()
        self._last_users: dict[str, Entry] = {}  # of each part
        self._review: asyncio.Handle | None = None
        self._is_open = True

    def __iter__(self) -> Iterator[Entry]:
        return itertools.chain(self.started, self.unstarted)

    def __len__(self) -> int:
        return len(self.started) + len(self.unstarted)

    def in_line(self, session_id: str | None = None) -> list[Entry]:
        """All that has started, or that waits for nothing but its turn or the end of a pause."""
        unstarted = (e for e in self.unstarted if not e.record.scheduled)
        entries = [*self.started, *(e for e in unstarted if e.record.hold is not Hold.HELD)]
        return [entry for entry in entries if session_id in (None, entry.task.session_id)]

    # The way in.

    def record_for(self, task: Task) -> QueueRecord:
        """At the back. Raises TaskError if there is no room."""
        if len(self) >= MAX_ENTRIES:
            raise TaskError(ErrorCode.BUSY, f"{MAX_ENTRIES} tasks are already in the queue")
        size = _picture_bytes(task)
        if size and size + sum(_picture_bytes(one.task) for one in self) > MAX_PICTURE_BYTES:
            raise TaskError(ErrorCode.BUSY, "the queue has no room for more pictures")
        standing = Standing.CLOCK if task.automatic else Standing.PERSON
        return QueueRecord(
            task=task,
            priority=task.priority,
            standing=task.firing.standing if task.firing else standing,
            position=next(self._positions),
            accepted=time.time(),
        )

    def submit(self, submission: Submission, *, replaces: bool = False) -> None:
        """Start the task, or let it wait. Raises TaskError to refuse it."""
        entry = Entry(self.record_for(submission.task), submission)
        entry.replaces = replaces
        starts = self._has_room_for(entry) and is_its_turn(entry, self.started)
        if not starts:
            self._check_may_wait(entry)
        self.add(entry)
        submission.accept(Admission.STARTED if starts else Admission.QUEUED)
        if starts:
            self._start(entry)

    def add(self, entry: Entry) -> None:
        """A new one, which does not start yet."""
        self._insert(entry)
        if not isinstance(entry.task.command, Maintain):
            self._journal.enqueue(entry.record)

    def restore(self, entries: Sequence[Entry]) -> None:
        """Those that an earlier process has left."""
        last = max((entry.record.position for entry in entries), default=0)
        self._positions = itertools.count(int(last) + 1)
        for entry in entries:
            self._insert(entry)
            self._last_users |= dict.fromkeys(entry.record.parts, entry)

    # Changes.

    def change(self, entry: Entry, **fields: object) -> None:
        """Set fields of its record. Call `advance` after the last change."""
        entries, was = self.started if entry.work else self.unstarted, entry.record
        entries.remove(entry)
        entry.record = replace(was, **fields)  # type: ignore[arg-type]
        bisect.insort(entries, entry, key=_ORDER)
        self._journal.update_queued(entry.record, urgent=True)
        if was.scheduled and not entry.record.scheduled:
            entry.submission.accept(Admission.QUEUED)
        if (was.hold, was.scheduled) != (entry.record.hold, entry.record.scheduled):
            entry.announce()
        self._engine.on_change()

    def hold(self, entry: Entry, cause: str, hold: Hold = Hold.HELD) -> None:
        self.change(entry, hold=hold, hold_cause=cause)

    def note(self, entry: Entry, **fields: object) -> None:
        """Set fields that have no bearing on its state or its order."""
        entry.record = replace(entry.record, **fields)  # type: ignore[arg-type]
        self._journal.update_queued(entry.record, urgent=False)

    def advance(self, expected: frozenset[str] = frozenset()) -> None:
        """Start what can start. `expected` are the parts that have just come free."""
        busy: set[tuple[str, bool]] = set()  # where one has to wait, so do those behind it
        for entry in list(self.unstarted) if self._is_open else ():
            record = entry.record
            if record.hold is not Hold.NONE or record.scheduled:
                continue
            lane = record.task.session_id, record.task.firing is not None
            if lane in busy and not entry.moved:
                continue
            if not self._has_room_for(entry):
                break
            is_blocked = self._engine.unconfirmed() and not entry.replaces  # or all would fail
            if is_its_turn(entry, self.started) and not is_blocked:
                self._expect(entry, expected)
                self._start(entry)
            else:
                busy.add(lane)
        if self._is_contended():
            self.review()

    def start_with(self, entry: Entry, start: Callable[[Entry], None]) -> None:
        """Raises TaskError, and the entry is then as it was."""
        start(entry)
        self.unstarted.remove(entry)
        bisect.insort(self.started, entry, key=_ORDER)
        self.note(entry, started=True)
        self._engine.on_change()

    def review(self) -> None:
        """Share the parts anew."""
        if self._review:
            self._review.cancel()
            self._review = None
        PartSharing(self.started, bool(self._engine.unconfirmed()), self._on_grant).settle()

    def review_soon(self) -> None:
        if self._review is None and self._is_contended():
            self._review = asyncio.get_running_loop().call_soon(self.review)

    # The ways out.

    def finish(self, entry: Entry) -> None:
        """Its turn is over."""
        self.drop(entry)
        entry.ended.set()
        entry.changed.notify()
        self.advance(entry.parts | entry.expected)

    def end(self, entries: Sequence[Entry], why: TaskError) -> None:
        """Stop them, or see that they never start. Each one's `ended` is set in due course."""
        unstarted = [entry for entry in entries if entry.work is None]
        for entry in entries:
            if entry.work:
                entry.work.stop(why)
        if unstarted:
            gone = set(unstarted)
            self.unstarted[:] = [entry for entry in self.unstarted if entry not in gone]
            self._forget(gone)
            self._reports.spawn(self._report_ended(unstarted, why))

    def drop(self, entry: Entry) -> None:
        """Its caller gives it a final status."""
        (self.started if entry.work else self.unstarted).remove(entry)
        self._forget({entry})

    def close(self, why: TaskError, publish: Observer, ending: Collection[Entry]) -> None:
        """Nothing starts any more. All but the `ending` tasks stay in the journal's queue.

        So their ends go to `publish`, which must not record them.
        """
        self._is_open = False
        for entry in self:
            if entry not in ending and not isinstance(entry.task.command, Maintain):
                entry.submission.publish_end = publish
        watched = [entry for entry in self.unstarted if entry.submission.observer]
        unstarted = (entry for entry in self.in_line() if entry.work is None)
        self.end(list(dict.fromkeys([*unstarted, *watched])), why)

    async def reported(self) -> None:
        """Each task that `end` has taken out has its final status."""
        await self._reports.wait()

    async def _report_ended(self, entries: Sequence[Entry], why: TaskError) -> None:
        await self._engine.stops_settled()  # the robot's cancel goes out first
        for count, entry in enumerate(entries, 1):
            if entry.record.scheduled:
                entry.submission.accept(Admission.QUEUED)
            self._fail(entry, why)
            if count % ENDED_PER_PASS == 0:
                await asyncio.sleep(0)

    def _fail(self, entry: Entry, why: TaskError) -> None:
        own = {record.call.call_id for record in entry.earlier}
        if unseen := [r.call for r in self._engine.unconfirmed() if r.call.call_id in own]:
            why = TaskError(ErrorCode.STOP_UNCONFIRMED, f"{why}; {unseen[0]} was not seen to end")
        entry.submission.fail(why, entry.earlier)
        entry.ended.set()

    def _insert(self, entry: Entry) -> None:
        bisect.insort(self.unstarted, entry, key=_ORDER)
        self._engine.on_change()

    def _forget(self, gone: Collection[Entry]) -> None:
        self._last_users = {part: one for part, one in self._last_users.items() if one not in gone}
        self._engine.on_change()

    def _is_contended(self) -> bool:
        return any(one.paused or one.reason for one in self.started)

    def _check_may_wait(self, entry: Entry) -> None:
        task, limit = entry.task, self._limits.queued_tasks
        if task.when_busy is WhenBusy.REJECT and not self._has_room_for(entry):
            raise TaskError(ErrorCode.BUSY, f"{self._limits.sessions} tasks are already running")
        own = (one for one in self.unstarted if one.task.session_id == task.session_id)
        if len(self.unstarted) >= limit and sum(not one.record.scheduled for one in own) >= limit:
            raise TaskError(ErrorCode.BUSY, f"{limit} tasks are already queued in this session")

    def _has_room_for(self, entry: Entry) -> bool:
        return has_room(entry, self.started, self._limits.sessions)

    def _start(self, entry: Entry) -> None:
        try:
            self.start_with(entry, self._engine.start)
        except TaskError as error:
            self.drop(entry)
            self._fail(entry, error)

    def _expect(self, entry: Entry, parts: frozenset[str]) -> None:
        def give_up() -> None:
            entry.expected = frozenset()
            self.review_soon()

        if parts and self.started:
            entry.expected = parts
            asyncio.get_running_loop().call_later(FIRST_CALL_S, give_up)

    def _on_grant(self, entry: Entry) -> None:
        for part in entry.parts:
            last, self._last_users[part] = self._last_users.get(part, entry), entry
            if last is not entry and (last.paused or last.work is None):
                self.note(last, displaced=tuple(sorted({part, *last.record.displaced})))
        if not entry.parts.issubset(entry.record.parts):
            self.note(entry, parts=tuple(sorted(entry.parts.union(entry.record.parts))))
        self._engine.on_change()


def _picture_bytes(task: Task) -> int:
    pictures = task.command.attachments if isinstance(task.command, Instruct) else ()
    return sum(len(picture.data) for picture in pictures)
