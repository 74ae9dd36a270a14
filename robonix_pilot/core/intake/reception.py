"""A task's way from a transport to its session."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.events import Admission, Observer
from robonix_pilot.core.intake.checks import Checks
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.tasks import (
    DEFAULT_SESSION,
    ErrorCode,
    Source,
    State,
    StopReport,
    Task,
    TaskError,
    TaskResult,
)
from robonix_pilot.core.text import storable
from robonix_pilot.core.turn.directives import read_directives
from robonix_pilot.core.turn.scope import Shared
from robonix_pilot.core.turn.speech import Listener
from robonix_pilot.core.turn.tickets import Ticket


class Abort(Protocol):
    def __call__(
        self, target: str = "", *, session_id: str | None = None
    ) -> asyncio.Future[StopReport]: ...


class Reception:
    def __init__(self, shared: Shared, sessions: Sessions, publish: Observer, abort: Abort) -> None:
        self.active = True
        self.listener = Listener(shared.parts.voice)
        self._shared = shared
        self._parts = shared.parts
        self._sessions = sessions
        self._publish = publish
        self._abort = abort
        self.checks = Checks(shared.parts)
        self._transcribing: dict[Ticket, asyncio.Task[None]] = {}

    def receive(self, task: Task, observer: Observer | None) -> Ticket:
        task = replace(task, session_id=task.session_id or DEFAULT_SESSION)
        task_id, text = task.task_id or uuid.uuid4().hex, storable(task.text).strip()
        directives = read_directives(task.context_json, self._parts.limits)
        named = replace(task, task_id=task_id, text=text, context_json="")
        ticket = Ticket(named, directives, None, observer)
        if self._stops(ticket):  # before every check, so that nothing can drop a stop
            return ticket
        ticket.repeat = self.checks.is_repeat(task)
        try:
            self._take(ticket, anonymous=not task.task_id)
        except TaskError as refusal:
            ticket.fail(refusal)
        return ticket

    def drop_audio(self, why: TaskError, wanted: Callable[[Task], bool]) -> bool:
        """End the wanted tasks that are still being transcribed. True if there were any."""
        dropped = [ticket for ticket in self._transcribing if wanted(ticket.task)]
        for ticket in dropped:
            self._transcribing.pop(ticket).cancel()
            ticket.fail(why)
        return bool(dropped)

    def _stops(self, ticket: Ticket) -> bool:
        """Carry the task out if it is an abort or a stop phrase."""
        if self.listener.is_stop(ticket.task.text):
            stopping = self._abort()
        elif ticket.directives.abort is not None:
            stopping = self._abort(ticket.directives.abort)
        elif ticket.directives.abort_turn:
            stopping = self._abort(session_id=ticket.task.session_id)
        else:
            return False
        ticket.publish = None
        stopping.add_done_callback(
            lambda done: None if done.cancelled() else _answer(ticket, done.result())
        )
        return True

    def _take(self, ticket: Ticket, *, anonymous: bool) -> None:
        task, directives = ticket.task, ticket.directives
        untranscribed = bool(task.audio and not task.text)
        if ticket.repeat and not untranscribed:  # audio is heard first, since it may be a stop
            raise TaskError(ErrorCode.DUPLICATE, "it repeats a task that was already sent")
        if directives.clear_stop and not ticket.repeat:
            _answer(ticket, StopReport(True, self._shared.gate.latch.clear()))
            return
        just_words = not (directives.chore or directives.decision or directives.attachments)
        noise = ""
        if task.source is Source.AUDIO and just_words and not untranscribed:
            noise = self.listener.noise(task.text[: self._parts.limits.text_chars])
        # Noise from a microphone is not worth a status, unless its sender waits for one.
        ticket.publish = None if ticket.repeat or (noise and anonymous) else self._publish
        if noise:
            raise TaskError(ErrorCode.INVALID_TASK, noise)
        self.checks.check(ticket)
        if not self.active:
            raise TaskError(ErrorCode.INACTIVE, "the pilot is not active")
        if directives.decision:
            self._decide(ticket, *directives.decision)
        elif not untranscribed:
            self._sessions.open(task.session_id).admit(ticket)
        elif len(self._transcribing) < self._parts.limits.queued_tasks:
            hearing = self._transcribe(ticket, anonymous=anonymous)
            self._transcribing[ticket] = self._shared.background.spawn(hearing)
        else:
            raise TaskError(ErrorCode.BUSY, "too much audio is waiting to be transcribed")

    def _decide(self, ticket: Ticket, call_id: str, allow: bool) -> None:
        turn = self._sessions.decide(call_id, allow=allow, reason=ticket.task.text)
        if turn is None:
            raise TaskError(ErrorCode.INVALID_TASK, f"no call {call_id:.40} waits for approval")
        ticket.task = replace(ticket.task, session_id=turn.scope.session_id)
        turn.scope.join(ticket)

    async def _transcribe(self, ticket: Ticket, *, anonymous: bool) -> None:
        try:
            text = await self._hear(ticket.task.audio)
            if self._transcribing.pop(ticket, None):
                ticket.task = replace(ticket.task, text=text, audio=b"", source=Source.AUDIO)
                if not self._stops(ticket):
                    self._take(ticket, anonymous=anonymous)
        except TaskError as refusal:
            self._transcribing.pop(ticket, None)
            ticket.fail(refusal)

    async def _hear(self, audio: bytes) -> str:
        if self._parts.transcriber is None:
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, "no speech to text is configured")
        try:
            return storable(await self._parts.transcriber.transcribe(audio)).strip()
        except Exception as error:
            cause = str(error) if isinstance(error, ModelError) else f"internal error: {error!r}"
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, cause) from error


def _answer(ticket: Ticket, report: StopReport) -> None:
    """End a control task."""
    ticket.accept(Admission.CONTROL)
    if report.confirmed:
        ticket.finish(TaskResult("", "", State.COMPLETED, message=report.message))
    else:
        state, error = State.STOP_UNCONFIRMED, ErrorCode.STOP_UNCONFIRMED
        ticket.finish(TaskResult("", "", state, error, report.message))
