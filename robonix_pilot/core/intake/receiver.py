"""A task's way from a route to its session."""

from __future__ import annotations

import asyncio
import json
import logging
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.events import Admission, Observer
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.intake import floods
from robonix_pilot.core.intake.checks import Checks
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stop, Stops
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.options import Limits
from robonix_pilot.core.planners import DIRECT_CALL
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.speech_filter import SpeechFilter
from robonix_pilot.core.spoken.artefacts import without_artefacts
from robonix_pilot.core.spoken.stop_finder import Stopping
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
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.task_options import TaskOptions, read_task_options

CAPACITY = 2048
TASKS_PER_PASS = 4  # of the loop; the rest of a flood waits, so that a stop gets past it
CLIPS_PER_QUEUED_TASK = 4

log = logging.getLogger(__name__)


class TaskReceiver:
    def __init__(
        self,
        checks: Checks,
        sessions: Sessions,
        transcriptions: Transcriptions,
        stops: Stops,
        dispatcher: Dispatcher,
        speech_filter: SpeechFilter,
        limits: Limits,
        publish: Observer,
        publish_unrecorded: Observer,
        library: Library,
        resume_triggers: Callable[[], str],
    ) -> None:
        self._library = library
        self._resume_triggers = resume_triggers
        self.active = True
        self._checks = checks
        self._sessions = sessions
        self._transcriptions = transcriptions
        self._stops = stops
        self._dispatcher = dispatcher
        self._speech_filter = speech_filter
        self._limits = limits
        self._publish = publish
        self._publish_unrecorded = publish_unrecorded
        self._floods = floods.Floods()
        self._queue: deque[tuple[Task, Submission]] = deque()
        self._taken_in_this_pass = 0
        stops.on_stop = self._on_stop

    def receive(self, task: Task, observer: Observer | None, channel: str) -> Submission:
        session_id = sanitize(task.session_id) or DEFAULT_SESSION
        task = replace(task, task_id=sanitize(task.task_id), session_id=session_id)
        options = read_task_options(task.context_json, self._limits)
        task_id, text = task.task_id or uuid.uuid4().hex, sanitize(task.text).strip()
        named = replace(task, task_id=task_id, text=text, context_json="")
        submission = Submission(named, options, None, observer, anonymous=not task.task_id)
        # Before every check and queue, so that nothing can drop or delay a stop.
        stopping = self._speech_filter.stopping(text)
        if self._obey_if_stop(submission, stopping, channel):
            return submission
        named = submission.task = self._as_said(named)
        if options.call and any(one.name == options.call.name for one in self._library.routines):
            options = replace(options, routine=options.call, call=None)
        if options.routine:
            named, options = _from_routine(named, options, self._library)
            submission.task, submission.options = named, options
        if options.call:
            text = f"{DIRECT_CALL}{options.call.name} {options.call.arguments}"
            submission.task = replace(named, text=sanitize(text), audio=b"")
        covering = self._stops.overtaking if options.clear_stop else self._stops.covering
        submission.refusal = covering(named, channel)
        self._obey_if_opening_stop(submission, stopping, channel)
        submission.flooding = bool(channel) and self._floods.is_flooded(channel)
        if submission.flooding or len(self._queue) >= CAPACITY:
            cause = floods.MESSAGE if submission.flooding else "too many tasks have arrived at once"
            submission.refusal = TaskError(ErrorCode.BUSY, cause)
            self._take(task, submission)
        else:
            self._queue.append((task, submission))
            self._take_some()
        return submission

    def close(self, why: TaskError) -> None:
        """End the tasks that have no session yet."""
        self.active = False
        while self._queue:
            self._take(*self._queue.popleft())
        for submission in self._transcriptions.waiting:
            submission.fail(why)

    def _obey_if_stop(self, submission: Submission, stopping: Stopping, channel: str = "") -> bool:
        """Carry the task out if it is an abort or a stop phrase."""
        task, options = submission.task, submission.options
        abort = partial(self._stops.abort, channel=channel, delivery=task.delivery)
        if stopping is Stopping.ONLY or (stopping is Stopping.FIRST and options.decision):
            report = abort()
        elif options.abort is not None:
            report = abort(options.abort)
        elif options.abort_turn:
            report = abort(session_id=task.session_id)
        else:
            return False
        submission.publish = None
        report.add_done_callback(
            lambda done: None if done.cancelled() else _answer(submission, done.result())
        )
        return True

    def _obey_if_opening_stop(
        self, submission: Submission, stopping: Stopping, channel: str = ""
    ) -> None:
        """For "Stop! Go to the office instead.": stop now, and leave the rest to the planner."""
        task = submission.task
        if stopping is Stopping.FIRST and not task.automatic:
            log.info("Task %.40r has a stop in it, so everything is stopped first", task.text)
            self._stops.abort(channel=channel, delivery=task.delivery)

    def _as_said(self, task: Task) -> Task:
        """A transcript without what its recogniser added. Noise is left for `_route` to name."""
        if task.source is not Source.AUDIO or len(task.text) > self._limits.text_chars:
            return task
        return replace(task, text=without_artefacts(task.text) or task.text)

    def _on_stop(self, stop: Stop) -> None:
        for _, submission in self._queue:
            if stop.names(submission.task.session_id, submission.task.task_id):
                submission.refusal, stop.covered = stop.error, True
        for submission in self._transcriptions.waiting:  # its clip is still heard: it may be a stop
            if stop.names(submission.task.session_id, submission.task.task_id):
                stop.covered |= not submission.finished
                submission.fail(stop.error)

    def _take_some(self) -> None:
        while self._queue and self._taken_in_this_pass < TASKS_PER_PASS:
            if not self._taken_in_this_pass:
                asyncio.get_running_loop().call_soon(self._next_pass)
            self._taken_in_this_pass += 1
            self._take(*self._queue.popleft())

    def _next_pass(self) -> None:
        self._taken_in_this_pass = 0
        self._take_some()

    def _take(self, task: Task, submission: Submission) -> None:
        submission.repeat = self._checks.is_repeat(task)
        self._route_or_refuse(submission)

    def _route_or_refuse(self, submission: Submission) -> None:
        try:
            self._route(submission)
        except TaskError as refusal:
            self._checks.note_refusal(submission, refusal)
            submission.fail(refusal)

    def _route(self, submission: Submission) -> None:
        task, options = submission.task, submission.options
        untranscribed = bool(task.audio and not task.text)
        if submission.repeat and not untranscribed:  # audio is heard first, since it may be a stop
            raise TaskError(ErrorCode.DUPLICATE, "it repeats a task that was already sent")
        if submission.refusal and (options.clear_stop or options.resume_triggers):
            raise submission.refusal  # a stop that came with it wins
        if options.clear_stop and not submission.repeat:
            _answer(submission, StopReport(True, self._dispatcher.unconfirmed.clear()))
            return
        if options.resume_triggers and not submission.repeat:
            _answer(submission, StopReport(True, self._resume_triggers()))
            return
        noise = ""
        if task.source is Source.AUDIO and options.is_plain and not untranscribed:
            noise = self._speech_filter.noise(task.text[: self._limits.text_chars])
        # Noise from a microphone is not worth a status, unless its sender waits for one.
        quiet = submission.repeat or (noise and submission.anonymous)
        publish = self._publish_unrecorded if submission.flooding else self._publish
        submission.publish = None if quiet else publish
        if noise:
            raise TaskError(ErrorCode.INVALID_TASK, noise)
        self._checks.check(submission)
        if not self.active:
            raise TaskError(ErrorCode.INACTIVE, "the pilot is not active")
        if untranscribed and not options.decision:
            self._transcribe(submission)
        elif submission.refusal:
            raise submission.refusal
        elif options.decision:
            self._decide(submission, *options.decision)
        else:
            self._sessions.open(task.session_id).admit(submission)

    def _transcribe(self, submission: Submission) -> None:
        """While the robot moves, a clip past the limit is still heard, but only as a stop."""
        waiting, limit = len(self._transcriptions.waiting), self._limits.queued_tasks
        if waiting >= limit:
            busy = TaskError(ErrorCode.BUSY, "too much audio is waiting to be transcribed")
            moving = any(not step.traits.read_only for step in self._dispatcher.running())
            if moving and waiting >= CLIPS_PER_QUEUED_TASK * limit:
                self._stops.abort(cause="more audio came than could be heard, and it may say stop")
            if not moving or waiting >= CLIPS_PER_QUEUED_TASK * limit:
                raise busy
            submission.refusal = submission.refusal or busy
        self._transcriptions.start(submission, lambda: self._on_words(submission))

    def _on_words(self, submission: Submission) -> None:
        stopping = self._speech_filter.stopping(submission.task.text)
        if self._obey_if_stop(submission, stopping):
            return
        self._obey_if_opening_stop(submission, stopping)
        if not submission.finished:
            submission.task = self._as_said(submission.task)
            self._route_or_refuse(submission)

    def _decide(self, submission: Submission, call_id: str, allow: bool) -> None:
        turn = self._sessions.decide(call_id, allow=allow, reason=submission.task.text)
        if turn is None:
            raise TaskError(ErrorCode.INVALID_TASK, f"no call {call_id:.40} waits for approval")
        submission.task = replace(submission.task, session_id=turn.reporter.session_id)
        turn.reporter.join(submission)


def _from_routine(task: Task, options: TaskOptions, library: Library) -> tuple[Task, TaskOptions]:
    """A program is a direct call. For a task the turn makes the call, and then plans."""
    assert options.routine
    try:
        routine = library.find(options.routine.name)
    except RefusedError as refusal:
        return task, replace(options, problem=str(refusal))
    if routine.expect and not options.expect:
        options = replace(options, expect=routine.expect.text)
    if routine.program:
        return task, replace(options, call=options.routine)
    assert options.routine
    arguments = json.loads(options.routine.arguments)
    if error := best_match(Draft7Validator(routine.capability.schema).iter_errors(arguments)):
        return task, replace(options, problem=f"{routine.name}: {error.message:.400}")
    text = sanitize(routine.instruction(routine.with_defaults(arguments)))
    return replace(task, text=text, audio=b""), options


def _answer(submission: Submission, report: StopReport) -> None:
    """End a control task. No observer hears of it, so it is logged here."""
    level, task = logging.INFO if report.confirmed else logging.ERROR, submission.task
    log.log(level, "Control task %.40r: %s", task.text or task.task_id, report.message)
    if submission.finished:  # a clip that another stop had ended
        return
    submission.accept(Admission.CONTROL)
    if report.confirmed:
        submission.finish(State.COMPLETED, ErrorCode.NONE, report.message)
    else:
        submission.finish(State.STOP_UNCONFIRMED, ErrorCode.STOP_UNCONFIRMED, report.message)
