"""Tasks that were set for later. They survive a restart."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from robonix_pilot.core.chat import Usage
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.storage import Journal, JournalError

MAX_TASKS = 100
MAX_AHEAD_S = 366 * 86_400
_KEY = "scheduled"


@dataclass(frozen=True)
class ScheduledTask:
    """It has the standing of the task that set it, and shares that one's budget."""

    id: str
    text: str
    due: float  # seconds since the epoch
    session_id: str
    spoken: bool = False
    automatic: bool = False  # a trigger's task set it
    origin: str = ""  # the id of the first task, which a person or a trigger gave
    tokens_left: int | None = None  # None: there is no limit
    usd_left: float | None = None

    @property
    def task_id(self) -> str:
        return f"later-{self.id}"

    def __str__(self) -> str:
        return f"{self.text!r} is set for {datetime.fromtimestamp(self.due):%Y-%m-%d %H:%M:%S}"


class ScheduledTasks:
    def __init__(self, journal: Journal, on_added: Callable[[ScheduledTask], str]) -> None:
        """`on_added` returns a warning for whoever has set the task."""
        self._journal = journal
        self._on_added = on_added
        self._tasks: dict[str, ScheduledTask] = {}
        self._started: dict[str, ScheduledTask] = {}  # the latest of each session

    def load(self) -> None:
        """Raises JournalError."""
        self._tasks = {one["id"]: ScheduledTask(**one) for one in self._journal.kept(_KEY) or ()}

    def all(self) -> list[ScheduledTask]:
        return sorted(self._tasks.values(), key=lambda task: task.due)

    def find(self, id_: str) -> ScheduledTask | None:
        return self._tasks.get(id_)

    async def add(self, task: ScheduledTask) -> str:
        """Returns what to tell the planner, once the task is on the disk. Raises RefusedError."""
        if len(self._tasks) >= MAX_TASKS:
            raise RefusedError(f"{MAX_TASKS} tasks are already set for later")
        stored = False
        try:
            await self._journal.sync()  # so that nothing is queued for a disk that is full
            self._tasks[task.id] = task
            self._store()
            await self._journal.sync()
            stored = True
        except JournalError as error:
            raise RefusedError(f"it was not set: {error}") from None
        finally:
            if not stored:
                self.cancel(task.id)
        return f"job {task.id}: {task}. {self._on_added(task)}".strip()

    def cancel(self, id_: str) -> bool:
        """False if there is no such task."""
        if found := self._tasks.pop(id_, None) is not None:
            self._store()
        return found

    def start(self, task: ScheduledTask) -> None:
        self.cancel(task.id)
        self._started[task.session_id] = task

    def started(self) -> list[ScheduledTask]:
        """The latest of each session. It may have ended."""
        return list(self._started.values())

    def origin_of(self, task_id: str) -> str:
        started = (one.origin for one in self._started.values() if one.task_id == task_id)
        return next(started, "") or task_id

    def charge(self, origin: str, usage: Usage) -> None:
        """What a task spends is gone for each task that shares its budget."""
        for task in self.all():
            tokens, usd = task.tokens_left, task.usd_left
            if task.origin == origin and (tokens, usd) != (None, None):
                self._tasks[task.id] = replace(
                    task,
                    tokens_left=None if tokens is None else tokens - usage.tokens,
                    usd_left=None if usd is None else usd - (usage.cost_usd or 0),
                )
                self._store()

    def _store(self) -> None:
        self._journal.keep(_KEY, [asdict(task) for task in self._tasks.values()])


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
