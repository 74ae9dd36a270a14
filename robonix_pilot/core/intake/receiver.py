"""A task's way from a transport to its session."""

from __future__ import annotations

import logging
import uuid
from dataclasses import replace

from robonix_pilot.core.events import Admission, Observer
from robonix_pilot.core.intake.checks import Checks
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stops
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.speech_filter import SpeechFilter
from robonix_pilot.core.tasks import (
    DEFAULT_SESSION,
    ErrorCode,
    Source,
    State,
    StopReport,
    Task,
    TaskError,
)
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.scope import Shared
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.task_options import read_task_options

log = logging.getLogger(__name__)


class TaskReceiver:
    def __init__(
        self,
        shared: Shared,
        sessions: Sessions,
        transcriptions: Transcriptions,
        stops: Stops,
        publish: Observer,
    ) -> None:
        self.active = True
        self.speech_filter = SpeechFilter(shared.parts.voice)
        self.checks = Checks(shared.parts)
        self._limits = shared.parts.limits
        self._unconfirmed = shared.gate.unconfirmed
        self._sessions = sessions
        self._transcriptions = transcriptions
        self._stops = stops
        self._publish = publish

    def receive(self, task: Task, observer: Observer | None) -> Submission:
        task = replace(task, session_id=task.session_id or DEFAULT_SESSION)
        task_id, text = task.task_id or uuid.uuid4().hex, sanitize(task.text).strip()
        options = read_task_options(task.context_json, self._limits)
        named = replace(task, task_id=task_id, text=text, context_json="")
        submission = Submission(named, options, None, observer)
        if not self._obey_if_stop(
            submission
        ):  # before every check, so that nothing can drop a stop
            submission.repeat = self.checks.is_repeat(task)
            self._take(submission, anonymous=not task.task_id)
        return submission

    def _obey_if_stop(self, submission: Submission) -> bool:
        """Carry the task out if it is an abort or a stop phrase."""
        if self.speech_filter.is_stop(submission.task.text):
            stopping = self._stops.abort()
        elif submission.options.abort is not None:
            stopping = self._stops.abort(submission.options.abort)
        elif submission.options.abort_turn:
            stopping = self._stops.abort(session_id=submission.task.session_id)
        else:
            return False
        submission.publish = None
        stopping.add_done_callback(
            lambda done: None if done.cancelled() else _answer(submission, done.result())
        )
        return True

    def _take(self, submission: Submission, *, anonymous: bool) -> None:
        try:
            self._route(submission, anonymous=anonymous)
        except TaskError as refusal:
            submission.fail(refusal)

    def _route(self, submission: Submission, *, anonymous: bool) -> None:
        task, options = submission.task, submission.options
        untranscribed = bool(task.audio and not task.text)
        if submission.repeat and not untranscribed:  # audio is heard first, since it may be a stop
            raise TaskError(ErrorCode.DUPLICATE, "it repeats a task that was already sent")
        if options.clear_stop and not submission.repeat:
            _answer(submission, StopReport(True, self._unconfirmed.clear()))
            return
        just_words = not (options.is_maintenance or options.decision or options.attachments)
        noise = ""
        if task.source is Source.AUDIO and just_words and not untranscribed:
            noise = self.speech_filter.noise(task.text[: self._limits.text_chars])
        # Noise from a microphone is not worth a status, unless its sender waits for one.
        submission.publish = None if submission.repeat or (noise and anonymous) else self._publish
        if noise:
            raise TaskError(ErrorCode.INVALID_TASK, noise)
        self.checks.check(submission)
        if not self.active:
            raise TaskError(ErrorCode.INACTIVE, "the pilot is not active")
        if options.decision:
            self._decide(submission, *options.decision)
        elif untranscribed:
            self._transcriptions.start(
                submission, lambda: self._heard(submission, anonymous=anonymous)
            )
        else:
            self._sessions.open(task.session_id).admit(submission)

    def _heard(self, submission: Submission, *, anonymous: bool) -> None:
        if not self._obey_if_stop(submission):
            self._take(submission, anonymous=anonymous)

    def _decide(self, submission: Submission, call_id: str, allow: bool) -> None:
        turn = self._sessions.decide(call_id, allow=allow, reason=submission.task.text)
        if turn is None:
            raise TaskError(ErrorCode.INVALID_TASK, f"no call {call_id:.40} waits for approval")
        submission.task = replace(submission.task, session_id=turn.scope.session_id)
        turn.scope.join(submission)


def _answer(submission: Submission, report: StopReport) -> None:
    """End a control task. No observer hears of it, so it is logged here."""
    level = logging.INFO if report.confirmed else logging.ERROR
    log.log(
        level,
        "Control task %.40r: %s",
        submission.task.text or submission.task.task_id,
        report.message,
    )
    submission.accept(Admission.CONTROL)
    if report.confirmed:
        submission.finish(State.COMPLETED, ErrorCode.NONE, report.message)
    else:
        submission.finish(State.STOP_UNCONFIRMED, ErrorCode.STOP_UNCONFIRMED, report.message)
