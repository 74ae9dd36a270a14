"""What an operator can do with the queue."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.queue import Queue
from robonix_pilot.core.status import QueueEntry, QueueState
from robonix_pilot.core.storage import Hold
from robonix_pilot.core.waits import within

MIN_PREFIX_CHARS = 4
RELEASED_PER_PASS = 32  # of the loop, so that a long queue does not hold up a stop
PAUSE_ANSWER_S = 3.0  # how long the answer to a pause waits for the robot to be at rest


class QueueManagement:
    """Each method that takes an id raises RefusedError, and returns what was done, in words."""

    def __init__(self, queue: Queue, is_active: Callable[[], bool]) -> None:
        self._queue = queue
        self._is_active = is_active
        self._releasing: set[Entry] = set()

    def entries(self) -> list[QueueEntry]:
        """What runs, then the rest in its order, and at last what is set for later."""

        def order(entry: Entry) -> tuple[bool, float, tuple[int, int, float]]:
            later = entry.record.later if entry.record.scheduled else None
            return entry.state is not QueueState.RUNNING, later.due if later else 0, entry.order

        return [entry.listed() for entry in sorted(self._queue, key=order)]

    def find(self, id_: str, session_id: str = "") -> Entry:
        """By its id, or the start of it."""
        among = [one for one in self._queue if session_id in ("", one.task.session_id)]
        found = [one for one in among if id_ in _ids(one)]
        if not found and len(id_) >= MIN_PREFIX_CHARS:
            found = [one for one in among if any(own.startswith(id_) for own in _ids(one))]
        if not found:
            raise RefusedError(f"no task {id_!r:.130} is in the queue")
        if len(found) > 1:
            raise RefusedError(
                f"{len(found)} tasks match {id_!r:.130}: give the whole id, and the session"
            )
        return found[0]

    async def pause(self, entry: Entry) -> str:
        if entry.record.hold is Hold.NONE:
            self._queue.hold(entry, "an operator paused it", Hold.PAUSED)
            self._queue.advance()

        async def at_rest() -> None:
            while entry.work and not (entry.paused or entry.ended.is_set()):
                await entry.changed.wait()

        try:
            await within(PAUSE_ANSWER_S, at_rest())
        except TimeoutError:
            return f"{entry.name} is still running. It pauses when its call has ended"
        if entry.ended.is_set():
            raise RefusedError(f"{entry.name} ended before it could be paused")
        return f"{entry.name} is {entry.state.value}"

    def resume(self, entry: Entry) -> str:
        if entry.record.hold is Hold.NONE:
            raise RefusedError(f"{entry.name} is not held, and no operator has paused it")
        self._release([entry])
        return f"{entry.name} goes on" if entry.work else f"{entry.name} is {entry.state.value}"

    def resume_all(self) -> str:
        held = [entry for entry in self._queue if entry.record.hold is not Hold.NONE]
        self._release(held)
        return f"tasks resumed: {len(held)}"

    def set_priority(self, entry: Entry, priority: int) -> str:
        self._queue.change(entry, priority=priority)
        self._queue.advance()
        return f"{entry.name} has priority {priority}"

    def move_before(self, entry: Entry, other: Entry) -> str:
        """It takes the other's priority."""
        if entry is other:
            raise RefusedError("a task cannot go before itself")
        there = other.record
        ahead = (one.record.position for one in self._queue if one.record.position < there.position)
        position = (max(ahead, default=there.position - 2) + there.position) / 2
        entry.moved = True
        self._queue.change(
            entry, priority=there.priority, standing=there.standing, position=position
        )
        self._queue.advance()
        return f"{entry.name} comes before {other.name}"

    def on_stop_of_everything(self) -> None:
        self._releasing.clear()

    def _release(self, entries: list[Entry]) -> None:
        if not self._is_active():
            raise RefusedError("the pilot is not active")
        self._releasing.update(entries)
        self._release_some()

    def _release_some(self) -> None:
        wanted = [entry for entry in self._queue if entry in self._releasing]
        now, self._releasing = wanted[:RELEASED_PER_PASS], set(wanted[RELEASED_PER_PASS:])
        for entry in now:
            if entry.paused and entry.give_way == entry.record.hold_cause:
                entry.give_way = "it was resumed, and waits for its turn"
            self._queue.hold(entry, "", Hold.NONE)
        self._queue.advance()
        if self._releasing:
            asyncio.get_running_loop().call_soon(self._release_some)


def _ids(entry: Entry) -> list[str]:
    later = entry.record.later
    return [entry.task.task_id, later.id] if later else [entry.task.task_id]
