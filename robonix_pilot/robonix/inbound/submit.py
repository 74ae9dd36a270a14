"""SubmitTask: a task goes to the engine, and its events come back at the reader's pace."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator
from typing import Any

from grpc import StatusCode

from robonix_pilot.core import events
from robonix_pilot.core.context_json import with_context
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import ErrorCode, Person, Source, State, Task, TaskResult, WhenBusy
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import within
from robonix_pilot.robonix.generation import DIALECTS
from robonix_pilot.robonix.inbound.event_translator import EventTranslator, Progress
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.rpc.backlog import Backlog
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import Generation, Message

DETECT_S = 1.0
_CODES = {
    ErrorCode.EXECUTOR_UNAVAILABLE: StatusCode.UNAVAILABLE,
    ErrorCode.INACTIVE: StatusCode.UNAVAILABLE,
    ErrorCode.WRONG_TURN: StatusCode.FAILED_PRECONDITION,
    ErrorCode.INVALID_TASK: StatusCode.INVALID_ARGUMENT,
    ErrorCode.BUSY: StatusCode.RESOURCE_EXHAUSTED,
}


class _Reader(Backlog):
    def __init__(self) -> None:
        super().__init__()
        self.progress = Progress()


class Submissions:
    def __init__(self, pilot: Pilot, directory: Directory, people: People) -> None:
        self._people = people
        self._pilot = pilot
        self._directory = directory
        self._audience: dict[tuple[str, str], _Reader] = {}  # by session and turn

    async def submit_task(self, request: Message, context: Any) -> AsyncIterator[Message]:
        """A caller that goes away stops nothing."""
        task, reader = self._task(request, self._people.caller(context)), _Reader()
        self._directory.logins.note(task.auth_token)  # the task may be a stop, which needs it
        self._submit(task, reader)  # before any wait, so no abort overtakes it
        with reader:
            translator = EventTranslator(
                await self._generation(), task.session_id, reader.progress, task.expect[:2000]
            )
            async for event in reader.read(context):
                for message in translator.tell(event):
                    yield message
                if isinstance(event.body, events.Finished):
                    _set_ending(context, event.body.result)

    def _task(self, request: Message, given_by: Person) -> Task:
        task = Task(
            text=request.text,
            task_id=request.task_id or str(uuid.uuid4()),
            session_id=request.session_id or str(uuid.uuid4()),
            source=Source(request.source) if request.source <= Source.API.value else Source.API,
            audio=request.audio_data,
            usual_when_busy=None if self._steering() else WhenBusy.QUEUE,
            auth_token=request.auth_session_token,
            given_by=given_by,
        )
        return with_context(task, request.context_json, self._pilot.limits)

    def _submit(self, task: Task, reader: _Reader) -> None:
        turn = ("", "")

        def observe(event: events.Event) -> None:
            nonlocal turn
            body = event.body
            joins = isinstance(body, events.Accepted) and body.admission is events.Admission.JOINED
            leads = isinstance(body, events.TurnStarted) and event.task_id == task.task_id
            if leads or (joins and (task.text or task.audio)):
                turn = (event.session_id, event.turn_id)
                self._take_over(turn, reader)
            reader.put(event)

        def finished(result: asyncio.Future[TaskResult]) -> None:
            reader.task_ended(result)
            if self._audience.get(turn) is reader:
                del self._audience[turn]

        self._pilot.submit(task, observe).add_done_callback(finished)

    def _take_over(self, turn: tuple[str, str], reader: _Reader) -> None:
        """A Robonix client shows every stream that it has open, so a steer closes the older."""
        older = self._audience.get(turn)
        if older and older is not reader and self._steering():
            reader.progress = older.progress
            older.end()
        self._audience[turn] = reader

    def _steering(self) -> bool:
        return DIALECTS[self._directory.generation or Generation.B].steering

    async def _generation(self) -> Generation:
        """A task does not show its sender's generation, which is taken to be the executor's."""
        if self._directory.generation is None:
            with contextlib.suppress(ExecutorError, TimeoutError):
                await within(DETECT_S, self._directory.link())
        return self._directory.generation or Generation.B


def _set_ending(context: Any, result: TaskResult) -> None:
    context.set_trailing_metadata(
        (
            ("robonix-pilot-state", result.state.value),
            ("robonix-pilot-error", result.error.value),
            ("robonix-pilot-verdict", result.verdict.value),
        )
    )
    if result.state is State.FAILED and result.error is not ErrorCode.DUPLICATE:
        context.set_code(_CODES.get(result.error, StatusCode.INTERNAL))
        context.set_details(sanitize(result.message[:600]))  # trailers are limited to 8 KiB
