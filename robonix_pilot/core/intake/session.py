"""One conversation: its planner, and its turns."""

from __future__ import annotations

import asyncio
import time
from dataclasses import replace

from robonix_pilot.core.commands import CallTool, Maintain
from robonix_pilot.core.planner import Planner, Situation, Step
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.storage import Hold
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.turn.loop import Resumed, Turn, tell_end
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.waits import Background

TAKEN_OVER = "another client took the robot over, and this task would take it back"


class Session:
    """It has several turns only while one of them is paused, or a more urgent one has come."""

    def __init__(self, session_id: str, services: Services, background: Background) -> None:
        """Raises JournalError."""
        self.planner = services.planners.for_session(session_id)
        self.last_used = time.monotonic()
        self._id = session_id
        self._services = services
        self._queue, self._journal = services.queue, services.dispatcher.journal
        self._background = background
        self._running: dict[Turn, asyncio.Task[None]] = {}

    @property
    def turns(self) -> list[Turn]:
        return sorted(self._running, key=lambda turn: turn.entry.order)

    def start(self, entry: Entry) -> None:
        """Raises JournalError."""
        if isinstance(command := entry.task.command, Maintain) and Maintain.FORGET in command:
            self._journal.forget(self._id)
            self.planner = self._services.planners.for_session(self._id)
        self._run(entry, self._planner_for(entry))

    def resume(self, entry: Entry, resumed: Resumed) -> None:
        """Wait on for an operator after a restart. Raises TaskError if the planner cannot."""
        planner = self._planner_for(entry)
        if not planner.restore(resumed.waiting.planner_state):
            raise TaskError(ErrorCode.INTERRUPTED, "its planner cannot go on")
        self._run(entry, planner, resumed)

    def tell_interrupted(self, entry: Entry | None, situation: Situation) -> None:
        """Close the conversation of a task that an earlier process was running."""
        if entry and entry.record.beside:
            tell_end(self._services.planners.for_session(self._beside(entry)), situation)
            self._journal.forget(self._beside(entry))
        elif self._has_its_planner:
            tell_end(self.planner, situation)

    async def shut_down(self, turn: Turn, why: TaskError) -> None:
        """A turn that waits for an operator goes on waiting in the next process."""
        request = turn.operator_request
        if not (request and request.survives_restart):
            turn.stop(why)
            await turn.entry.ended.wait()
            return
        turn.open = False
        self._running.pop(turn).cancel()
        request.step.suspend()
        turn.calls.cancel_all(str(why))
        await turn.calls.ended()
        for submission in turn.reporter.submissions:
            submission.result.cancel()

    @property
    def _has_its_planner(self) -> bool:
        """Whether no turn is using it."""
        return all(turn.planner is not self.planner for turn in self._running)

    def _planner_for(self, entry: Entry) -> Planner:
        planners = self._services.planners
        if isinstance(command := entry.task.command, CallTool):
            return planners.for_call(Step(command.name, command.arguments_json))
        if self._has_its_planner:
            return self.planner
        return planners.for_session(self._beside(entry))

    def _beside(self, entry: Entry) -> str:
        """The id of a conversation for this one task, while another task has the session's."""
        return f"{self._id} (beside {entry.task.task_id})"

    def _run(self, entry: Entry, planner: Planner, resumed: Resumed | None = None) -> None:
        beside = planner is not self.planner and not isinstance(entry.task.command, CallTool)
        entry.record = replace(entry.record, beside=beside)  # which the queue stores at the start
        entry.start(turn := Turn(self._services, planner, entry, resumed))
        self._running[turn] = self._background.spawn(self._see_through(turn))
        turn.begin()

    async def _see_through(self, turn: Turn) -> None:
        await turn.run()
        del self._running[turn]
        self.last_used = time.monotonic()
        if turn.entry.record.beside:
            self._journal.forget(self._beside(turn.entry))
        elif not turn.steerable and self._has_its_planner:
            tell_end(self.planner, turn.summary())
        if turn.ending and turn.ending.code is ErrorCode.PREEMPTED:
            self._leave_the_robot_alone(turn.entry, turn.ending)
        self._queue.finish(turn.entry)

    def _leave_the_robot_alone(self, preempted: Entry, why: TaskError) -> None:
        own = [one for one in self._queue.in_line(self._id) if one.work is None]
        self._queue.end(own, why)
        for entry in self._queue.in_line():
            waits = entry.work is None or entry.paused or entry.blocked
            if waits and entry is not preempted and entry.record.hold is Hold.NONE:
                self._queue.hold(entry, TAKEN_OVER)
