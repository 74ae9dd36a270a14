"""One conversation: its planner, and the order of its turns."""

from __future__ import annotations

import asyncio
import time
from collections import deque

from robonix_pilot.core.commands import CallTool, Maintain, RunRoutine
from robonix_pilot.core.events import Admission
from robonix_pilot.core.planner import Planner, Step
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait, WhenBusy
from robonix_pilot.core.turn.loop import Resumed, Turn, tell_end
from robonix_pilot.core.turn.operator import OperatorReply
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.waits import Background

MAX_JOINED = 256

_JOINING = (WhenBusy.STEER, WhenBusy.QUEUE)


class Session:
    def __init__(self, session_id: str, services: Services, background: Background) -> None:
        """Raises JournalError."""
        self.planner = services.planners.for_session(session_id)
        self.turn: Turn | None = None
        self.last_used = time.monotonic()
        self._services = services
        self._when_busy = WhenBusy(services.options.when_busy)
        self._queue_limit = services.limits.queued_tasks
        self._background = background
        self._queue: deque[Submission] = deque()
        self._dropped: list[tuple[Submission, TaskError]] = []
        self._running: asyncio.Task[None] | None = None
        self._over = asyncio.Event()  # of the running turn

    @property
    def task_ids(self) -> list[str]:
        """Of the running and the queued tasks."""
        running = self.turn.reporter.task_ids if self.turn else []
        return running + [queued.task.task_id for queued in self._queue]

    def admit(self, submission: Submission) -> None:
        """Start, join or queue the task. Raises TaskError to refuse it."""
        turn, task = self.turn, submission.task
        if turn is None:
            submission.accept(Admission.STARTED)
            self._start(submission)
            return
        if task.required_turn_id not in ("", turn.reporter.turn_id):
            raise TaskError(ErrorCode.WRONG_TURN, f"the running turn is {turn.reporter.turn_id}")
        mode = task.when_busy or task.usual_when_busy or self._when_busy
        request = turn.operator_request
        by_name = isinstance(task.command, CallTool | RunRoutine)
        asks = request and request.waiting.kind is Wait.ANSWER
        if task.automatic:  # only a person answers or steers
            self._enqueue(submission)
        elif request and asks and task.is_plain and not task.when_busy:
            self._check_room(turn)
            request.decide(OperatorReply(True, task.text))
            turn.reporter.join(submission)
        elif isinstance(task.command, Maintain) or (
            (by_name or not turn.steerable) and mode in _JOINING
        ):
            self._enqueue(submission)
        elif request and turn.steerable and not by_name and task.when_busy is not WhenBusy.REPLACE:
            self._check_room(turn)
            if asks and task.is_plain:
                request.decide(OperatorReply(True, task.text))
            else:
                turn.steer(submission)
            turn.reporter.join(submission)
        elif mode is WhenBusy.REPLACE:
            self.stop(TaskError(ErrorCode.REPLACED, "a new task replaced it"))
            self._enqueue(submission)
        elif mode is WhenBusy.REJECT and turn.open:
            raise TaskError(
                ErrorCode.BUSY, f"the session is busy with task {turn.reporter.turn_id}"
            )
        elif mode is WhenBusy.STEER and turn.open:
            self._check_room(turn)
            turn.steer(submission)
            turn.reporter.join(submission)
        else:
            self._enqueue(submission)

    def stop(self, why: TaskError, task_id: str = "") -> asyncio.Event | None:
        """Stop the turn and the queue, or only what has this id.

        Returns an event that is set once that has ended, or None if there was no such thing.
        """
        self._drop_queued(why, task_id)
        turn = self.turn
        if turn and task_id in ("", *turn.reporter.task_ids):
            turn.stop(why)
            return self._over
        if not any(task_id == submission.task.task_id for submission, _ in self._dropped):
            return None
        self._report_dropped()
        ended = asyncio.Event()
        ended.set()
        return ended

    async def shut_down(self, why: TaskError) -> None:
        """A turn that waits for an operator is left open in the journal, for the next process."""
        turn = self.turn
        request = turn.operator_request if turn else None
        if turn and request and request.survives_restart and self._running:
            turn.open = False
            self._running.cancel()
            request.step.suspend()
            turn.calls.cancel_all(str(why))
            self._drop_queued(why)
            await turn.calls.ended()
            self._report_dropped()
            for submission in turn.reporter.submissions:
                submission.result.cancel()
            self.turn = None
        elif over := self.stop(why):
            await over.wait()

    def resume(self, lead: Submission, resumed: Resumed) -> bool:
        """Wait on for an operator after a restart. False if the planner could not go on."""
        planner = self._planner_for(lead)
        if not planner.restore(resumed.waiting.planner_state):
            return False
        self._run(Turn(self._services, planner, lead, resumed))
        return True

    def _start(self, lead: Submission) -> None:
        if isinstance(command := lead.task.command, Maintain) and Maintain.FORGET in command:
            self._services.dispatcher.journal.forget(lead.task.session_id)
            self.planner = self._services.planners.for_session(lead.task.session_id)
        self._run(Turn(self._services, self._planner_for(lead), lead))

    def _planner_for(self, lead: Submission) -> Planner:
        if isinstance(command := lead.task.command, CallTool):
            return self._services.planners.for_call(Step(command.name, command.arguments_json))
        return self.planner

    def _run(self, turn: Turn) -> None:
        self.turn, self._over = turn, asyncio.Event()
        self._running = self._background.spawn(self._see_through(turn))
        turn.begin()

    async def _see_through(self, turn: Turn) -> None:
        await turn.run()
        if not turn.steerable:
            tell_end(self.planner, turn.summary())
        if turn.ending and turn.ending.code is ErrorCode.PREEMPTED:
            self._drop_queued(turn.ending)  # the next task would take the robot back
        self._report_dropped()
        self._over.set()
        self.turn = self._running = None
        self.last_used = time.monotonic()
        if self._queue:
            self._start(self._queue.popleft())

    def _drop_queued(self, why: TaskError, task_id: str = "") -> None:
        """Their final statuses come later, so that the robot's cancel goes out first."""
        for submission in list(self._queue):
            if task_id in ("", submission.task.task_id):
                self._queue.remove(submission)
                self._dropped.append((submission, why))

    def _report_dropped(self) -> None:
        dropped, self._dropped = self._dropped, []
        for submission, why in dropped:
            submission.fail(why)

    def _enqueue(self, submission: Submission) -> None:
        limit = self._queue_limit
        if len(self._queue) >= limit or len(self._dropped) >= MAX_JOINED:
            raise TaskError(ErrorCode.BUSY, f"{limit} tasks are already queued in this session")
        self._queue.append(submission)
        submission.accept(Admission.QUEUED)

    def _check_room(self, turn: Turn) -> None:
        unread = len(turn.news.unread)
        if unread >= self._queue_limit or len(turn.reporter.submissions) > MAX_JOINED:
            raise TaskError(ErrorCode.BUSY, "too many messages are steering this turn")
