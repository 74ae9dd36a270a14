"""Tasks that were set for later. They survive a restart."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime

from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.storage import Journal

MAX_TASKS = 100
MAX_AHEAD_S = 366 * 86_400
_KEY = "scheduled"


@dataclass(frozen=True)
class ScheduledTask:
    id: str
    text: str
    due: float  # seconds since the epoch
    session_id: str
    spoken: bool = False

    def __str__(self) -> str:
        return f"{self.text!r} is set for {datetime.fromtimestamp(self.due):%Y-%m-%d %H:%M:%S}"


class ScheduledTasks:
    def __init__(self, journal: Journal) -> None:
        self.on_added: Callable[[ScheduledTask], str] = lambda task: ""  # returns a warning
        self._journal = journal
        self._tasks: dict[str, ScheduledTask] = {}

    def load(self) -> None:
        """Raises JournalError."""
        self._tasks = {one["id"]: ScheduledTask(**one) for one in self._journal.kept(_KEY) or ()}

    def all(self) -> list[ScheduledTask]:
        return sorted(self._tasks.values(), key=lambda task: task.due)

    def add(
        self, session_id: str, spoken: bool, task: str, in_s: float | None = None, at: str = ""
    ) -> str:
        """Returns what to tell the planner. Raises RefusedError."""
        if (in_s is None) == (not at):
            raise RefusedError("give either in_s or at")
        ahead = _seconds_until(at) if in_s is None else in_s
        if not 0 <= ahead <= MAX_AHEAD_S:
            raise RefusedError("the time must be in the future, and within a year")
        if len(self._tasks) >= MAX_TASKS:
            raise RefusedError(f"{MAX_TASKS} tasks are already set for later")
        added = ScheduledTask(secrets.token_hex(4), task, time.time() + ahead, session_id, spoken)
        self._tasks[added.id] = added
        self._store()
        return f"job {added.id}: {added}. {self.on_added(added)}".strip()

    def cancel(self, task_id: str) -> bool:
        """False if there is no such task."""
        if found := self._tasks.pop(task_id, None) is not None:
            self._store()
        return found

    def _store(self) -> None:
        self._journal.keep(_KEY, [asdict(task) for task in self._tasks.values()])


def _seconds_until(at: str) -> float:
    try:
        return datetime.fromisoformat(at.replace("Z", "+00:00")).timestamp() - time.time()
    except (ValueError, OverflowError):
        raise RefusedError(f"{at!r:.60} is not a time such as 2030-01-31T18:00") from None
