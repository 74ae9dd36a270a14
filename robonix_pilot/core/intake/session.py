"""One history, and the order of the turns that add to it."""

from __future__ import annotations

import asyncio
import time
from collections import deque

from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.events import Admission
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait, WhenBusy
from robonix_pilot.core.turn.loop import Turn
from robonix_pilot.core.turn.operator import Decision
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.waits import Background

MAX_JOINED = 256

_JOINING = (WhenBusy.STEER, WhenBusy.QUEUE)


class Session:
    def __init__(self, transcript: Transcript, services: Services, background: Background) -> None:
        self.transcript = transcript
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
        turn, options = self.turn, submission.options
        if turn is None:
            submission.accept(Admission.STARTED)
            self._start(submission)
            return
        if options.required_turn_id not in ("", turn.reporter.turn_id):
            raise TaskError(ErrorCode.WRONG_TURN, f"the running turn is {turn.reporter.turn_id}")
        mode = options.when_busy or submission.task.when_busy or self._when_busy
        request = turn.operator_request
        by_name = options.call or options.routine  # it is a call, which no planner has to read
        asks = request and request.waiting.kind is Wait.ANSWER
        if submission.task.automatic:  # only a person answers or steers
            self._enqueue(submission)
        elif request and asks and options.is_plain and not options.when_busy:
            self._check_room(turn)
            request.decide(Decision(True, submission.task.text))
            turn.reporter.join(submission)
        elif options.is_maintenance or ((by_name or not turn.steerable) and mode in _JOINING):
            self._enqueue(submission)
        elif (
            request and turn.steerable and not by_name and options.when_busy is not WhenBusy.REPLACE
        ):
            self._check_room(turn)
            if asks and not options.attachments:
                request.decide(Decision(True, submission.task.text))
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
            turn.calls.dispatcher.suspend(request.step)
            turn.calls.cancel_all(str(why))
            self._drop_queued(why)
            await turn.calls.ended()
            self._report_dropped()
            for submission in turn.reporter.submissions:
                submission.result.cancel()
            self.turn = None
        elif over := self.stop(why):
            await over.wait()

    def new_turn(self, lead: Submission, *, resumed: bool = False) -> Turn:
        """The turn runs from the loop's next pass; the caller begins or resumes it first."""
        self.turn = Turn(self._services, self.transcript, lead, resumed=resumed)
        self._over = asyncio.Event()
        self._running = self._background.spawn(self._run(self.turn))
        return self.turn

    def _start(self, submission: Submission) -> None:
        self.transcript.task_start = len(self.transcript.messages)
        self.new_turn(submission).begin()

    async def _run(self, turn: Turn) -> None:
        await turn.run()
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
        unread = len(turn.pending.instructions)
        if unread >= self._queue_limit or len(turn.reporter.submissions) > MAX_JOINED:
            raise TaskError(ErrorCode.BUSY, "too many messages are steering this turn")
