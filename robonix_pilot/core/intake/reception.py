"""A task's way from a transport to its session."""

from __future__ import annotations

import logging
import uuid
from dataclasses import replace

from robonix_pilot.core.events import Admission, Observer
from robonix_pilot.core.intake.checks import Checks
from robonix_pilot.core.intake.hearing import Hearing
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stops
from robonix_pilot.core.listener import Listener
from robonix_pilot.core.tasks import (
    DEFAULT_SESSION,
    ErrorCode,
    Source,
    State,
    StopReport,
    Task,
    TaskError,
)
from robonix_pilot.core.text import portable
from robonix_pilot.core.turn.directives import read_directives
from robonix_pilot.core.turn.scope import Shared
from robonix_pilot.core.turn.tickets import Ticket

log = logging.getLogger(__name__)


class Reception:
    def __init__(
        self, shared: Shared, sessions: Sessions, hearing: Hearing, stops: Stops, publish: Observer
    ) -> None:
        self.active = True
        self.listener = Listener(shared.parts.voice)
        self.checks = Checks(shared.parts)
        self._limits = shared.parts.limits
        self._latch = shared.gate.latch
        self._sessions = sessions
        self._hearing = hearing
        self._stops = stops
        self._publish = publish

    def receive(self, task: Task, observer: Observer | None) -> Ticket:
        task = replace(task, session_id=task.session_id or DEFAULT_SESSION)
        task_id, text = task.task_id or uuid.uuid4().hex, portable(task.text).strip()
        directives = read_directives(task.context_json, self._limits)
        named = replace(task, task_id=task_id, text=text, context_json="")
        ticket = Ticket(named, directives, None, observer)
        if not self._obey_if_stop(ticket):  # before every check, so that nothing can drop a stop
            ticket.repeat = self.checks.is_repeat(task)
            self._take(ticket, anonymous=not task.task_id)
        return ticket

    def _obey_if_stop(self, ticket: Ticket) -> bool:
        """Carry the task out if it is an abort or a stop phrase."""
        if self.listener.is_stop(ticket.task.text):
            stopping = self._stops.abort()
        elif ticket.directives.abort is not None:
            stopping = self._stops.abort(ticket.directives.abort)
        elif ticket.directives.abort_turn:
            stopping = self._stops.abort(session_id=ticket.task.session_id)
        else:
            return False
        ticket.publish = None
        stopping.add_done_callback(
            lambda done: None if done.cancelled() else _answer(ticket, done.result())
        )
        return True

    def _take(self, ticket: Ticket, *, anonymous: bool) -> None:
        try:
            self._route(ticket, anonymous=anonymous)
        except TaskError as refusal:
            ticket.fail(refusal)

    def _route(self, ticket: Ticket, *, anonymous: bool) -> None:
        task, directives = ticket.task, ticket.directives
        untranscribed = bool(task.audio and not task.text)
        if ticket.repeat and not untranscribed:  # audio is heard first, since it may be a stop
            raise TaskError(ErrorCode.DUPLICATE, "it repeats a task that was already sent")
        if directives.clear_stop and not ticket.repeat:
            _answer(ticket, StopReport(True, self._latch.clear()))
            return
        just_words = not (directives.chore or directives.decision or directives.attachments)
        noise = ""
        if task.source is Source.AUDIO and just_words and not untranscribed:
            noise = self.listener.noise(task.text[: self._limits.text_chars])
        # Noise from a microphone is not worth a status, unless its sender waits for one.
        ticket.publish = None if ticket.repeat or (noise and anonymous) else self._publish
        if noise:
            raise TaskError(ErrorCode.INVALID_TASK, noise)
        self.checks.check(ticket)
        if not self.active:
            raise TaskError(ErrorCode.INACTIVE, "the pilot is not active")
        if directives.decision:
            self._decide(ticket, *directives.decision)
        elif untranscribed:
            self._hearing.start(ticket, lambda: self._heard(ticket, anonymous=anonymous))
        else:
            self._sessions.open(task.session_id).admit(ticket)

    def _heard(self, ticket: Ticket, *, anonymous: bool) -> None:
        if not self._obey_if_stop(ticket):
            self._take(ticket, anonymous=anonymous)

    def _decide(self, ticket: Ticket, call_id: str, allow: bool) -> None:
        turn = self._sessions.decide(call_id, allow=allow, reason=ticket.task.text)
        if turn is None:
            raise TaskError(ErrorCode.INVALID_TASK, f"no call {call_id:.40} waits for approval")
        ticket.task = replace(ticket.task, session_id=turn.scope.session_id)
        turn.scope.join(ticket)


def _answer(ticket: Ticket, report: StopReport) -> None:
    """End a control task. No observer hears of it, so it is logged here."""
    level = logging.INFO if report.confirmed else logging.ERROR
    log.log(
        level, "Control task %.40r: %s", ticket.task.text or ticket.task.task_id, report.message
    )
    ticket.accept(Admission.CONTROL)
    if report.confirmed:
        ticket.finish(State.COMPLETED, ErrorCode.NONE, report.message)
    else:
        ticket.finish(State.STOP_UNCONFIRMED, ErrorCode.STOP_UNCONFIRMED, report.message)
