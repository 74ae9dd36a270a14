"""The Control API's handlers for the journal. They read it in a thread."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Protocol

from grpc import StatusCode

from robonix_pilot.control.messages import encode, pb
from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.text import sanitize, shorten
from robonix_pilot.rpc.schema import Message

DEFAULT_TASKS, MAX_TASKS = 20, 1000
# A page of the history must fit into one message, and be quick on a phone.
MAX_TURNS, MAX_CALLS, MAX_REMARKS, DETAIL_CHARS = 100, 60, 100, 1000
MAX_PICTURES = 8


class History(Protocol):
    """The journal's reader."""

    def tasks(
        self, *, session_id: str | None = None, last: int | None = None, search: str = ""
    ) -> Sequence[TaskRecord]: ...

    def ended_turns(
        self, last: int, *, before: int = 0, search: str = "", only_failures: bool = False
    ) -> Sequence[TaskRecord]: ...

    def named(self, start: str, *, session_id: str | None = None) -> Sequence[TaskRecord]: ...

    def task(self, session_id: str, task_id: str) -> TaskRecord | None: ...

    def whole(self, task: TaskRecord) -> TaskRecord: ...

    def jpeg(self, picture_id: str) -> bytes | None: ...


OpenHistory = Callable[[], AbstractContextManager[History]]
"""It is called in a worker thread, and raises JournalError."""


class HistoryHandlers:
    def __init__(self, open_history: OpenHistory | None) -> None:
        self._open_history = open_history

    async def list_tasks(self, request: Message, context: Any) -> Message:
        def read(history: History) -> Message:
            last = min(request.last or DEFAULT_TASKS, MAX_TASKS)
            tasks = history.tasks(
                session_id=request.session_id or None, last=last, search=request.search
            )
            return pb.ListTasksResponse(tasks=[encode(pb.TaskRecord, t) for t in tasks])

        return await self._read(read, context)

    async def get_task(self, request: Message, context: Any) -> Message:
        def read(history: History) -> Message | None:
            found = history.named(request.task_id, session_id=request.session_id or None)
            for task in reversed(found):
                if task.task_id == request.task_id:
                    return encode(pb.TaskRecord, history.whole(task), usage=task.usage)
            return None

        if (record := await self._read(read, context)) is None:
            await context.abort(StatusCode.NOT_FOUND, f"there is no task {request.task_id!r:.130}")
        return record

    async def read_history(self, request: Message, context: Any) -> Message:
        def read(history: History) -> Message:
            last = min(request.last or DEFAULT_TASKS, MAX_TURNS)
            ended = history.ended_turns(
                last + 1,
                before=request.before,
                search=request.search,
                only_failures=request.only_failures,
            )
            named = (history.task(one.session_id, one.task_id) for one in request.also[:MAX_TURNS])
            return pb.HistoryPage(
                tasks=[_shortened(history.whole(task)) for task in ended[:last]],
                more=len(ended) > last,
                also=[_shortened(history.whole(task)) for task in named if task],
            )

        return await self._read(read, context)

    async def get_stored_pictures(self, request: Message, context: Any) -> Message:
        def read(history: History) -> Message:
            found = {one: history.jpeg(one) for one in request.ids[:MAX_PICTURES]}
            return pb.Pictures(
                pictures=[{"label": one, "data": data} for one, data in found.items() if data],
                missing=[one for one, data in found.items() if not data],
            )

        return await self._read(read, context)

    async def _read(self, read: Callable[[History], Message], context: Any) -> Message:
        def work() -> Message:
            if self._open_history is None:
                raise JournalError("this pilot keeps no history")
            with self._open_history() as history:
                return read(history)

        try:
            return await asyncio.to_thread(work)
        except JournalError as error:
            await context.abort(StatusCode.FAILED_PRECONDITION, sanitize(str(error)[:600]))


def _shortened(task: TaskRecord) -> Message:
    """The first call stays, since it may be the goal or the program that made the others."""
    calls: Sequence[CallRecord] = (*task.calls[:1], *task.calls[1:][1 - MAX_CALLS :])
    return encode(
        pb.TaskRecord,
        task,
        calls=[replace(one, detail=shorten(one.detail, DETAIL_CHARS)) for one in calls],
        remarks=task.remarks[-MAX_REMARKS:],
    )
