"""Feeds tasks to the pilot one at a time, so that an abort can overtake a flood of them."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from dataclasses import dataclass

from robonix_pilot.core.events import Observer
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import ErrorCode, State, StopReport, Task, TaskResult

log = logging.getLogger(__name__)

CAPACITY = 2048


@dataclass
class _Entry:
    task: Task
    observer: Observer | None
    result: asyncio.Future[TaskResult]
    overtaken_by: str | None = None  # the target of an abort that covers it

    def note_abort(self, target: str) -> None:
        if target in ("", self.task.session_id):
            self.overtaken_by = self.task.session_id
        elif target == self.task.task_id:
            self.overtaken_by = self.overtaken_by or target

    def end_as(self, ended: asyncio.Future[TaskResult]) -> None:
        if ended.cancelled():
            self.result.cancel()
        elif not self.result.done():
            self.result.set_result(ended.result())


class Inbox:
    """A task that an abort has overtaken is still submitted, and stopped before it can start."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self._loop = asyncio.get_running_loop()
        self._entries: deque[_Entry] = deque()
        self._empty = asyncio.Event()
        self._empty.set()
        self._closed = False

    def put(self, task: Task, observer: Observer | None = None) -> asyncio.Future[TaskResult]:
        entry = _Entry(task, observer, self._loop.create_future())
        self._add(entry)
        return entry.result

    def put_overtaken(self, tasks: list[Task], target: str) -> None:
        """Take tasks that arrived before an abort of `target`, but were read after it."""
        for task in tasks:
            entry = _Entry(task, None, self._loop.create_future())
            entry.note_abort(target)
            self._add(entry)

    def abort(self, target: str, session_id: str | None = None) -> asyncio.Future[StopReport]:
        report = self._pilot.abort(target, session_id=session_id)
        for entry in self._entries:
            if session_id in (None, entry.task.session_id):
                entry.note_abort(target)
        return report

    async def emptied(self) -> None:
        await self._empty.wait()

    def close(self) -> None:
        """Submit nothing more: the pilot's journal is about to close."""
        self._closed = True

    def _add(self, entry: _Entry) -> None:
        if len(self._entries) >= CAPACITY:
            task, reason = entry.task, "too many tasks have arrived at once"
            log.warning("Dropped a task: %s", reason)
            entry.result.set_result(
                TaskResult(task.task_id, task.session_id, State.FAILED, ErrorCode.BUSY, reason)
            )
            return
        self._entries.append(entry)
        if self._empty.is_set():
            self._empty.clear()
            self._submit_next()

    def _submit_next(self) -> None:
        if self._closed:
            return
        if not self._entries:
            self._empty.set()
            return
        self._loop.call_soon(self._submit_next)
        entry = self._entries.popleft()
        result = self._pilot.submit(entry.task, entry.observer)
        if entry.overtaken_by is not None and not result.done():
            self._pilot.abort(entry.overtaken_by, session_id=entry.task.session_id)
        result.add_done_callback(entry.end_as)
