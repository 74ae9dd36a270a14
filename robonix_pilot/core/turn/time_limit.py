"""The time that a task may take. What it spends in the queue does not count."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.tasks import ErrorCode, TaskError

SHORTEST_SLEEP_S = 0.01


class TimeLimit:
    def __init__(self, entry: Entry, seconds: float, stop: Callable[[TaskError], None]) -> None:
        self._entry = entry
        self._seconds = seconds
        self._stop = stop
        self._began = time.monotonic() - entry.waited_s
        self._timer = asyncio.get_running_loop().call_later(seconds, self._check)

    def cancel(self) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        worked_s = time.monotonic() - self._began - self._entry.waited_s
        if (left := self._seconds - worked_s) > 0:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(max(left, SHORTEST_SLEEP_S), self._check)
        else:
            cause = f"the task was not done in {self._seconds:g} s"
            self._stop(TaskError(ErrorCode.TIME_LIMIT, cause))
