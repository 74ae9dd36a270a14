"""A task's way from a route to its session."""

from __future__ import annotations

import asyncio
import json
import logging
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from robonix_pilot.core.builtin_tools import ACHIEVE, MAX_GOAL_CHARS
from robonix_pilot.core.commands import (
    DIRECT_CALL,
    Abort,
    Achieve,
    CallTool,
    Decide,
    Invalid,
    Lift,
    RunRoutine,
)
from robonix_pilot.core.events import Admission, Decided, Observer
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.intake import floods
from robonix_pilot.core.intake.admission import Admitter
from robonix_pilot.core.intake.checks import Checks
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stop, Stops
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.planner import GoalError, Goals
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.spoken.artefacts import without_artefacts
from robonix_pilot.core.spoken.filter import SpeechFilter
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
from robonix_pilot.core.turn.services import Services

CAPACITY = 2048
TASKS_PER_PASS = 4  # of the loop; the rest of a flood waits, so that a stop gets past it
MAX_CLIPS = 16  # that wait to be transcribed
CLIPS_WHILE_MOVING = 4  # times as many

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hearing:
    transcriptions: Transcriptions
    speech_filter: SpeechFilter


@dataclass(frozen=True)
class Publish:
    recorded: Observer
    unrecorded: Observer  # for a flood, which would fill the journal


class TaskReceiver:
    def __init__(
        self,
        services: Services,
        sessions: Sessions,
        stops: Stops,
        hearing: Hearing,
        publish: Publish,
        resume_triggers: Callable[[], str],
    ) -> None:
        dispatcher = services.dispatcher
        self.active = True
        self.checks = Checks(
            dispatcher.journal,
            services.limits,
            services.options.repeat_window_s,
            dispatcher.toolboxes,
        )
        self._library = services.library
        self._dispatcher = dispatcher
        self._limits = services.limits
        self._sessions = sessions
        self._admitter = Admitter(services, sessions)
        self._stops = stops
        self._transcriptions, self._speech_filter = hearing.transcriptions, hearing.speech_filter
        self._publish = publish
        self._resume_triggers = resume_triggers
        self._floods = floods.Floods()
        self._queue: deque[tuple[Task, Submission]] = deque()
        self._taken_in_this_pass = 0

    def receive(self, task: Task, observer: Observer | None, channel: str) -> Submission:
        session_id = sanitize(task.session_id) or DEFAULT_SESSION
        task = replace(task, task_id=sanitize(task.task_id), session_id=session_id)
        task_id, text = task.task_id or uuid.uuid4().hex, sanitize(task.text).strip()
        named = replace(task, task_id=task_id, text=text)
        submission = Submission(named, None, observer, anonymous=not task.task_id)
        # Before every check and queue, so that nothing can drop or delay a stop.
        stopping = self._speech_filter.stopping(text)
        if self._obey_if_stop(submission, stopping, channel):
            return submission
        if task.may_only_stop:
            self._obey_if_opening_stop(submission, stopping, channel)
            self._refuse_unless_heard_as_stop(submission)
            return submission
        named = _as_call(self._as_said(named), self._dispatcher.toolboxes.files.goals)
        named = submission.task = _by_name(named, self._library)
        is_clearing = named.command is Lift.UNCONFIRMED_STOP
        covering = self._stops.overtaking if is_clearing else self._stops.covering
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
        task, command = submission.task, submission.task.command
        abort = self._abort_for(task, channel)
        if stopping is Stopping.ONLY or (
            stopping is Stopping.FIRST and isinstance(command, Decide)
        ):
            report = abort()
        elif isinstance(command, Abort):
            report = abort(
                command.target, session_id=task.session_id if command.own_session else None
            )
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
            self._abort_for(task, channel)()

    def _abort_for(self, task: Task, channel: str) -> Callable[..., asyncio.Future[StopReport]]:
        cause = f"{task.given_by} stopped it"
        return partial(self._stops.abort, cause=cause, channel=channel, delivery=task.delivery)

    def _refuse_unless_heard_as_stop(self, submission: Submission) -> None:
        """Speech is heard first, since it may be a stop. Only the sender is told of the refusal."""
        task = submission.task
        cause = task.given_by.refusal if task.given_by.viewer else "it is not only a stop"
        if task.text or not 0 < len(task.audio) <= self._limits.audio_bytes:
            submission.fail(TaskError(ErrorCode.INVALID_TASK, cause))
            return
        try:
            self._transcribe(submission)
        except TaskError as busy:
            submission.fail(busy)

    def _as_said(self, task: Task) -> Task:
        """A transcript without what its recogniser added. Noise is left for `_route` to name."""
        if task.source is not Source.AUDIO or len(task.text) > self._limits.text_chars:
            return task
        return replace(task, text=without_artefacts(task.text) or task.text)

    def cover(self, stop: Stop) -> None:
        """End the tasks that a stop names, and that have no session yet."""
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
        submission.repeat = self.checks.is_repeat(task)
        self._route_or_refuse(submission)

    def _route_or_refuse(self, submission: Submission) -> None:
        try:
            self._route(submission)
        except TaskError as refusal:
            self.checks.note_refusal(submission, refusal)
            submission.fail(refusal)

    def _route(self, submission: Submission) -> None:
        task, command = submission.task, submission.task.command
        untranscribed = bool(task.audio and not task.text)
        if submission.repeat and not untranscribed:  # audio is heard first, since it may be a stop
            raise TaskError(ErrorCode.DUPLICATE, "it repeats a task that was already sent")
        if isinstance(command, Lift) and not submission.repeat:
            if submission.refusal:
                raise submission.refusal  # a stop that came with it wins
            is_pause = command is Lift.PAUSE
            unconfirmed = self._dispatcher.unconfirmed
            done = self._resume_triggers() if is_pause else unconfirmed.clear(task.given_by)
            _answer(submission, StopReport(True, done))
            return
        noise = ""
        if task.source is Source.AUDIO and task.is_plain and not untranscribed:
            noise = self._speech_filter.noise(task.text[: self._limits.text_chars])
        # Noise from a microphone is not worth a status, unless its sender waits for one.
        quiet = submission.repeat or (noise and submission.anonymous)
        publish = self._publish.unrecorded if submission.flooding else self._publish.recorded
        submission.publish = None if quiet else publish
        if noise:
            raise TaskError(ErrorCode.INVALID_TASK, noise)
        self.checks.check(submission)
        if not self.active:
            raise TaskError(ErrorCode.INACTIVE, "the pilot is not active")
        if untranscribed and not isinstance(command, Decide):
            self._transcribe(submission)
        elif submission.refusal:
            raise submission.refusal
        elif isinstance(command, Decide):
            self._decide(submission, command.call_id, command.allow)
        else:
            self._admitter.admit(submission)

    def _transcribe(self, submission: Submission) -> None:
        """While the robot moves, a clip past the limit is still heard, but only as a stop."""
        waiting, limit = (
            len(self._transcriptions.waiting),
            min(MAX_CLIPS, self._limits.queued_tasks),
        )
        if waiting >= limit:
            busy = TaskError(ErrorCode.BUSY, "too much audio is waiting to be transcribed")
            moving = any(not step.traits.read_only for step in self._dispatcher.running())
            if moving and waiting >= CLIPS_WHILE_MOVING * limit:
                self._stops.abort(cause="more audio came than could be heard, and it may say stop")
            if not moving or waiting >= CLIPS_WHILE_MOVING * limit:
                raise busy
            submission.refusal = submission.refusal or busy
        self._transcriptions.start(submission, lambda: self._on_words(submission))

    def _on_words(self, submission: Submission) -> None:
        stopping = self._speech_filter.stopping(submission.task.text)
        if self._obey_if_stop(submission, stopping):
            return
        self._obey_if_opening_stop(submission, stopping)
        if submission.task.may_only_stop:
            self._refuse_unless_heard_as_stop(submission)
        elif not submission.finished:
            submission.task = self._as_said(submission.task)
            self._route_or_refuse(submission)

    def _decide(self, submission: Submission, call_id: str, allow: bool) -> None:
        turn = self._sessions.decide(call_id, allow=allow, reason=submission.task.text)
        if turn is None:
            raise TaskError(ErrorCode.INVALID_TASK, f"no call {call_id:.40} waits for approval")
        submission.task = replace(submission.task, session_id=turn.reporter.session_id)
        turn.reporter.emit(Decided(call_id, allow, submission.task.given_by.name))
        turn.reporter.join(submission)


def _as_call(task: Task, goals: Goals | None) -> Task:
    """A written goal is a call of `achieve`."""
    if not isinstance(command := task.command, Achieve):
        return task
    try:
        if goals is None:
            raise GoalError("a goal needs a world: start the pilot with --world-file")
        if len(command.goal) > MAX_GOAL_CHARS:
            raise GoalError(f"a goal may have at most {MAX_GOAL_CHARS} characters")
        goals.read(command.goal)
    except GoalError as error:
        return replace(task, command=Invalid(str(error)))
    arguments = {"goal": command.goal} | ({"dry_run": True} if command.dry_run else {})
    call = CallTool(ACHIEVE.contract_id, json.dumps(arguments, ensure_ascii=False))
    return replace(task, command=call)


def _by_name(task: Task, library: Library) -> Task:
    """Give a call or a routine its words. Only a routine with a task stays a RunRoutine."""
    command = task.command
    if not isinstance(command, CallTool | RunRoutine):
        return task
    name, arguments = command.name, command.arguments_json
    as_call = replace(
        task,
        command=CallTool(name, arguments),
        text=sanitize(f"{DIRECT_CALL}{name} {arguments}"),
        audio=b"",
    )
    try:
        routine = library.find(name)
    except RefusedError as refusal:
        return (
            as_call
            if isinstance(command, CallTool)
            else replace(task, command=Invalid(str(refusal)))
        )
    expect = task.expect or (routine.expect.text if routine.expect else "")
    as_call = replace(as_call, priority=task.priority or routine.priority)
    if not routine.task:
        return replace(as_call, expect=expect)
    given = json.loads(arguments)
    if error := best_match(Draft7Validator(routine.capability.schema).iter_errors(given)):
        return replace(task, command=Invalid(f"{name}: {error.message:.400}"))
    text = sanitize(routine.instruction(routine.with_defaults(given)))
    return replace(as_call, command=RunRoutine(name, arguments), text=text, expect=expect)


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
