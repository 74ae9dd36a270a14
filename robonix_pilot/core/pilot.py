"""The pilot as its transports see it."""

from __future__ import annotations

import asyncio
import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace

from robonix_pilot.core.board import Board
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.directives import read_directives
from robonix_pilot.core.events import Accepted, Admission, Event, Observer
from robonix_pilot.core.gate import Gate
from robonix_pilot.core.hold import Decision
from robonix_pilot.core.intake import Intake
from robonix_pilot.core.parts import Parts
from robonix_pilot.core.recovery import recover
from robonix_pilot.core.scope import Shared
from robonix_pilot.core.sessions import Sessions
from robonix_pilot.core.speech import Listener
from robonix_pilot.core.status import Health, Level, PilotStatus
from robonix_pilot.core.stop_latch import StopLatch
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
from robonix_pilot.core.tickets import Ticket, tell
from robonix_pilot.core.waits import Background

logger = logging.getLogger(__name__)


class Pilot:
    """Call every method on the asyncio loop."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._background = Background()
        self._latch = StopLatch(parts, self._background, self._status_changed)
        self._shared = Shared(parts, Gate(parts, self._latch), self._background)
        self._sessions = Sessions(self._shared)
        self._intake = Intake(parts)
        self._listener = Listener(parts.voice)
        self._board = Board()
        self._observers: list[Observer] = [
            parts.journal.record,
            self._board.observe,
            self._listener.observe,
        ]
        self._watchers: list[Callable[[], None]] = []
        self._transcribing: dict[Ticket, asyncio.Task[None]] = {}
        self._active = True

    async def start(self) -> None:
        """Take up what the journal says was left over. Subscribe observers first."""
        recover(self._shared, self._sessions, self._publish)
        self._background.spawn(self._sessions.keep_tidy())

    def submit(self, task: Task, observer: Observer | None = None) -> asyncio.Future[TaskResult]:
        """Take a task without waiting. It never raises: a refusal is a result too.

        The observer gets the task's own events, and those of a turn that it joins, up to its own
        Finished, possibly before this returns. A task with no id has it in those events. Control
        tasks and dropped repeats reach that observer only. The future is cancelled, with no
        Finished, only when the pilot closes while the task waits for an operator.
        """
        task = replace(task, session_id=task.session_id or DEFAULT_SESSION)
        named = replace(
            task, task_id=task.task_id or uuid.uuid4().hex, text=storable(task.text).strip()
        )
        directives = read_directives(task.context_json, self._parts.limits)
        ticket = Ticket(replace(named, context_json=""), directives, None, observer)
        try:
            if self._stops(ticket):
                pass  # before every check, so that nothing can drop a stop
            elif self._intake.is_repeat(task):
                raise TaskError(ErrorCode.DUPLICATE, "it repeats a task that was already sent")
            elif directives.clear_stop:
                _answer(ticket, StopReport(True, self.clear_stop()))
            else:
                self._take(ticket, anonymous=not task.task_id)
        except TaskError as refusal:
            ticket.fail(refusal)
        return ticket.result

    def abort(
        self, target: str = "", *, session_id: str | None = None
    ) -> asyncio.Future[StopReport]:
        """Stop a session, task or job by its id, or everything. It acts before it returns.

        With session_id, only that session is searched.
        """
        return self._stop(
            TaskError(ErrorCode.ABORTED, "an operator stopped it"), target, session_id
        )

    def approve(self, call_id: str, *, allow: bool, reason: str = "") -> bool:
        """Decide a waiting call; False if there is none with this id."""
        found = self._sessions.find_approval(call_id)
        if found:
            found[1].decide(Decision(allow, storable(reason[:1000]) or "the operator refused it"))
        return found is not None

    def clear_stop(self) -> str:
        """An operator vouches that the robot has stopped. Returns what was cleared, in words."""
        doubts = self._latch.describe()
        self._latch.clear()
        return f"cleared: {doubts}" if doubts else "there was no unconfirmed stop"

    def set_active(self, active: bool) -> asyncio.Future[StopReport]:
        """An inactive pilot stops everything and refuses tasks. A new pilot is active."""
        self._active = active
        self._status_changed()
        if active:
            return self._background.spawn(self._report([], "the pilot is active"))
        return self._stop(TaskError(ErrorCode.ABORTED, "the pilot was deactivated"), "", None)

    def subscribe(self, observer: Observer) -> None:
        self._observers.append(observer)

    def watch_status(self, changed: Callable[[], None]) -> None:
        """`changed` is called often, with each text chunk too: read `status()` when it suits."""
        self._watchers.append(changed)

    def status(self) -> PilotStatus:
        return self._board.snapshot(self._latch.calls, active=self._active)

    def health(self) -> Sequence[Health]:
        """The rows `stop` and `policy`."""
        stop = Health("stop", Level.OK, "no unconfirmed stop")
        if doubts := self._latch.describe():
            advice = "See that the robot has stopped, then run `robonix-pilot stop --clear`"
            stop = Health("stop", Level.ERROR, f"{doubts}. {advice}")
        policy = Health("policy", Level.OK, "no idle rule found")
        if self._shared.catalog and (warnings := self._shared.catalog.warnings):
            policy = Health("policy", Level.WARN, "; ".join(warnings) + ". Check the spelling")
        return stop, policy

    async def close(self) -> StopReport:
        """Stop the robot and end every task, except one that waits for an operator."""
        self._active = False
        why = TaskError(ErrorCode.INTERRUPTED, "interrupted: the pilot is shutting down")
        self._drop_audio(list(self._transcribing), why)
        await asyncio.gather(*(session.shut_down(why) for _, session in self._sessions.busy()))
        report = await self._report([], "stopped")
        self._background.cancel_all()
        return report

    def _stops(self, ticket: Ticket) -> bool:
        """Carry the task out if it is an abort or a stop phrase."""
        if ticket.directives.stop_all or self._listener.is_stop(ticket.task.text):
            stopping = self.abort()
        elif ticket.directives.abort_turn:
            stopping = self.abort(session_id=ticket.task.session_id)
        else:
            return False
        ticket.publish = None
        stopping.add_done_callback(
            lambda done: None if done.cancelled() else _answer(ticket, done.result())
        )
        return True

    def _take(self, ticket: Ticket, *, anonymous: bool) -> None:
        task, directives = ticket.task, ticket.directives
        plain_speech = task.source is Source.AUDIO and not (task.audio and not task.text)
        noise = ""
        if plain_speech and not (directives.chore or directives.decision or directives.attachments):
            noise = self._listener.noise(task.text[: self._parts.limits.text_chars])
        # Noise from a microphone is not worth a status, unless its sender waits for one.
        ticket.publish = None if noise and anonymous else self._publish
        if noise:
            raise TaskError(ErrorCode.INVALID_TASK, noise)
        self._intake.check(ticket)
        if not self._active:
            raise TaskError(ErrorCode.INACTIVE, "the pilot is not active")
        if directives.decision:
            self._decide(ticket, *directives.decision)
        elif task.audio and not task.text:
            if len(self._transcribing) >= self._parts.limits.queued_tasks:
                raise TaskError(ErrorCode.BUSY, "too much audio is waiting to be transcribed")
            self._transcribing[ticket] = self._background.spawn(self._transcribe(ticket, anonymous))
        else:
            self._sessions.open(task.session_id).admit(ticket)

    def _decide(self, ticket: Ticket, call_id: str, allow: bool) -> None:
        found = self._sessions.find_approval(call_id)
        if found is None or found[0].turn is None:
            raise TaskError(ErrorCode.INVALID_TASK, f"no call {call_id:.40} waits for approval")
        session, turn = found[0], found[0].turn
        self.approve(call_id, allow=allow, reason=ticket.task.text)
        ticket.task = replace(ticket.task, session_id=turn.scope.session_id)
        session.join(turn, ticket)

    async def _transcribe(self, ticket: Ticket, anonymous: bool) -> None:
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

    def _drop_audio(self, tickets: Sequence[Ticket], why: TaskError) -> None:
        for ticket in tickets:
            self._transcribing.pop(ticket).cancel()
            ticket.fail(why)

    def _stop(
        self, why: TaskError, target: str, session_id: str | None
    ) -> asyncio.Future[StopReport]:
        def wanted(session: str, name: str = "") -> bool:
            return session_id in (None, session) and target in ("", session, name)

        endings = []
        for name, session in self._sessions.busy():
            if session_id in (None, name) and (
                over := session.stop(why, "" if wanted(name) else target)
            ):
                endings.append(over)
        for name, job in self._shared.gate.running():
            if target == job.call.call_id and wanted(name, target):
                job.cancel(str(why))
                endings.append(job.ended)
        audio = [t for t in self._transcribing if wanted(t.task.session_id, t.task.task_id)]
        self._drop_audio(audio, why)
        nothing = f"nothing is running under '{target:.128}'" if target else "nothing was running"
        message = "stopped" if endings or audio else nothing
        return asyncio.shield(self._background.spawn(self._report(endings, message)))

    async def _report(self, endings: Sequence[asyncio.Event], message: str) -> StopReport:
        for ending in endings:
            await ending.wait()
        doubts = self._latch.describe()
        return (
            StopReport(False, f"stop unconfirmed: {doubts}")
            if doubts
            else StopReport(True, message)
        )

    def _publish(self, event: Event) -> None:
        tell(self._observers, event)
        self._status_changed()

    def _status_changed(self) -> None:
        for changed in self._watchers:
            try:
                changed()
            except Exception:  # a watcher's fault must not reach the robot
                logger.exception("a status watcher failed")


def _answer(ticket: Ticket, report: StopReport) -> None:
    """End a control task."""
    ticket.emit(Accepted(ticket.task.text, ticket.task.source, Admission.CONTROL))
    if report.confirmed:
        ticket.finish(TaskResult("", "", State.COMPLETED, message=report.message))
    else:
        state, error = State.STOP_UNCONFIRMED, ErrorCode.STOP_UNCONFIRMED
        ticket.finish(TaskResult("", "", state, error, report.message))
