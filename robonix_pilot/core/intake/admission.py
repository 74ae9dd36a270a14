"""What a new task does: it answers, steers or replaces a running turn, or it enters the queue."""

from __future__ import annotations

from dataclasses import replace

from robonix_pilot.core.commands import CallTool, Maintain, RunRoutine
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.storage import Hold
from robonix_pilot.core.tasks import DEFAULT_SESSION, ErrorCode, Task, TaskError, Wait, WhenBusy
from robonix_pilot.core.turn.loop import Turn
from robonix_pilot.core.turn.operator import OperatorReply
from robonix_pilot.core.turn.services import Services

MAX_JOINED = 256
MAX_UNREAD = 16

_JOINING = (WhenBusy.STEER, WhenBusy.QUEUE)


class Admitter:
    def __init__(self, services: Services, sessions: Sessions) -> None:
        self._sessions = sessions
        self._queue = services.queue
        self._when_busy = WhenBusy(services.options.when_busy)
        self._max_unread = min(MAX_UNREAD, services.limits.queued_tasks)

    def admit(self, submission: Submission) -> None:
        """Raises TaskError to refuse it."""
        task = submission.task
        if task.answers:
            self._answer(submission)
            return
        turn = self._addressee(task)
        if turn is None or task.automatic:  # only a person answers or steers
            self._queue.submit(submission)
            return
        if task.required_turn_id not in ("", turn.reporter.turn_id):
            raise TaskError(ErrorCode.WRONG_TURN, f"the running turn is {turn.reporter.turn_id}")
        mode = task.when_busy or task.usual_when_busy or self._when_busy
        by_name = isinstance(task.command, CallTool | RunRoutine)
        if _asks(turn) and _could_answer(task):
            self._join(turn, submission)
        elif (
            isinstance(task.command, Maintain)
            or _has_another_priority(task, turn)
            or (task.leaves_requests and turn.operator_request and mode in _JOINING)
            or ((by_name or not turn.steerable) and mode in _JOINING)
        ):
            self._queue.submit(submission)
        elif _meets_a_request(task, turn) or (mode is WhenBusy.STEER and turn.open):
            self._join(turn, submission)
        elif mode is WhenBusy.REPLACE:
            why = TaskError(ErrorCode.REPLACED, "a new task replaced it")
            self._queue.end(self._queue.in_line(task.session_id), why)
            self._queue.submit(submission, replaces=True)
        elif mode is WhenBusy.REJECT and turn.open:
            cause = f"the session is busy with task {turn.reporter.turn_id}"
            raise TaskError(ErrorCode.BUSY, cause)
        else:
            self._queue.submit(submission)

    def _answer(self, submission: Submission) -> None:
        if not submission.task.is_plain:
            raise TaskError(ErrorCode.INVALID_TASK, "an answer is only words or speech")
        for turn in self._sessions.turns():
            request = turn.operator_request
            if request and _asks(turn) and request.waiting.call_id == submission.task.answers:
                self._join(turn, submission)
                return
        submission.publish = None  # a late answer is no task that has failed
        raise TaskError(ErrorCode.WRONG_TURN, "the answer came late: that question is closed")

    def _addressee(self, task: Task) -> Turn | None:
        """A turn that an operator has paused does not keep its session busy."""
        own = self._sessions.turns_of(task.session_id)
        asking = [turn for turn in own if _asks(turn)]
        is_near_the_robot = task.is_spoken or task.session_id == DEFAULT_SESSION
        if not asking and is_near_the_robot and _could_answer(task):
            # A trigger's task has asked whoever is there, and they do not know its session.
            asking = [t for t in self._sessions.turns() if t.entry.task.automatic and _asks(t)]
        unheld = [turn for turn in own if turn.entry.record.hold is Hold.NONE]
        return next(iter((asking if _could_answer(task) else []) + unheld), None)

    def _join(self, turn: Turn, submission: Submission) -> None:
        task, request = submission.task, turn.operator_request
        if len(turn.news.unread) >= self._max_unread or len(turn.reporter.submissions) > MAX_JOINED:
            raise TaskError(ErrorCode.BUSY, "too many messages are steering this turn")
        if request and _asks(turn) and task.is_plain:
            request.decide(OperatorReply(True, task.text))
            submission.task = replace(task, session_id=turn.reporter.session_id)
        else:
            turn.steer(submission)
        turn.reporter.join(submission)


def _asks(turn: Turn) -> bool:
    request = turn.operator_request
    return request is not None and request.waiting.kind is Wait.ANSWER


def _could_answer(task: Task) -> bool:
    is_a_task = task.when_busy or task.priority or task.automatic or task.leaves_requests
    return task.is_plain and not is_a_task


def _meets_a_request(task: Task, turn: Turn) -> bool:
    """While a turn waits for its operator, any words go to it."""
    by_name = isinstance(task.command, CallTool | RunRoutine)
    may_join = turn.steerable and not by_name and task.when_busy is not WhenBusy.REPLACE
    return turn.operator_request is not None and may_join and not task.leaves_requests


def _has_another_priority(task: Task, turn: Turn) -> bool:
    """Then it is a task of its own. A correction need not repeat the priority of its task."""
    running = turn.entry.record.priority
    differs = task.priority > running or task.priority not in (0, running)
    return differs and task.when_busy not in (WhenBusy.STEER, WhenBusy.REPLACE)
