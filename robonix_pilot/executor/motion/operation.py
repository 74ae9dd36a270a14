"""A call that moves a part, from before its goal is sent until the part stands still.

An action's result is only a claim. Nav2's navigator ends a goal, as cancelled or as aborted,
without waiting for a controller that has not acknowledged its path yet. That controller then
drives the whole route.
"""

from __future__ import annotations

import asyncio
import math
import time
from contextlib import nullcontext
from dataclasses import replace

from action_msgs.msg import GoalStatus

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, Notifier, first_of
from robonix_pilot.executor.driver import Operation, Report
from robonix_pilot.executor.drivers.action.goal import Goal
from robonix_pilot.executor.drivers.action.monitor import ListedGoal
from robonix_pilot.executor.motion.ending import Arrival
from robonix_pilot.executor.motion.goals import GoalOwners
from robonix_pilot.executor.motion.late_goals import wait_for_late_goals
from robonix_pilot.executor.motion.part import MovingPart
from robonix_pilot.executor.outcomes import NOT_SENT, failed

FREE_WAIT_S = 1.0
OWN_CANCEL_S = 0.2  # how long a server gets to cancel its inner goals itself
QUIET_S = 0.1
REST_TIMEOUT_S = 3.5  # before the executor's own deadline, whose message names no cause
REDISCOVERY_S = 2.0  # after a crash, before a server that is not seen counts as absent
CANCEL_AGAIN_S = 0.08  # so at each look: a controller that wakes from a freeze drives until then
LOOK_PERIOD_S = 0.1


class Motion(Operation, Report):
    """Wraps the driver's operation, and is the `Report` that this operation gets."""

    def __init__(self, work: Operation, part: MovingPart, note: JsonObject | None = None) -> None:
        """With a note, it takes over what a crashed executor left."""
        self.notes_first = work.notes_first
        self._work = work
        self._part = part
        self._goal = work if isinstance(work, Goal) else None
        action, goal_id = (self._goal.action, self._goal.id) if self._goal else ("", b"")
        self._owners = GoalOwners(part, action, goal_id)
        self._work_note = note or {}
        self._recovering = note is not None
        self._began = time.monotonic()
        self._running = self._work_ended = False
        self._halted = Flag()
        self._changed = Notifier()
        self._failure = ""  # of the work, which must not be lost if the part is not seen to rest
        self._stopping_since: float | None = None  # the halt, or the end of the work
        self._rival: ListedGoal | None = None  # the one that the work yielded to
        self._cut_short = False  # an inner goal was cancelled while the work went on
        self._unanswered: set[str] = set()  # inner actions
        self._inner_ended = False
        self._late_goals: asyncio.Task[None] | None = None
        self._cancelled: dict[bytes, float] = {}  # when each inner goal last got a cancel
        noted = self._work_note.get("motion", {})
        if noted.get("inner_ended"):
            self._end_inner()
        if noted.get("evidence") and part.sensor:
            part.sensor.expected = True

    def halt(self) -> None:
        self._halted.set()
        self._halt_work()

    async def run(self, report: Report) -> CallResult:
        self._report = report
        part = self._part
        if not self._recovering and (refusal := await self._refusal()):
            return refusal
        part.use.calls += 1
        supervisor = asyncio.create_task(self._supervise())
        goal = self._goal
        aims = goal.message if goal and goal.action not in part.held_only else None
        arrival = Arrival(part, aims)
        try:
            self._running = True
            result = await self._work.run(self)
            self._running, self._work_ended = False, True
            if result.outcome is CallState.UNKNOWN or (self.notes_first and not self._work_note):
                return result  # nothing more can be seen, or nothing was sent
            self._failure = result.text if result.outcome is CallState.FAILED else ""
            self._stopping_since = self._stopping_since or time.monotonic()
            self._changed.notify()
            with part.ros.transforms.listening() if arrival.frames else nullcontext():
                await supervisor
                result = await self._true_result(result)
                return self._with_doubt(await arrival.judge(result, self._halted))
        finally:
            arrival.close()
            supervisor.cancel()
            part.use.calls -= 1

    def progress(self, text: str) -> None:
        self._report.progress(text)

    def outcome_unknown(self, cause: str) -> None:
        self._report.outcome_unknown(cause)

    def save_state(self, note: JsonObject) -> None:
        sensor = self._part.sensor
        self._work_note = note
        own = {"evidence": bool(sensor and sensor.expected), "inner_ended": self._inner_ended}
        self._report.save_state(note and {**note, "motion": own})

    async def _refusal(self) -> CallResult | None:
        """A part has one owner, and does not move if its stop could not be confirmed."""
        part = self._part
        cause = await part.why_busy(FREE_WAIT_S, self._halted)
        if not cause and part.sensor and (silence := await part.sensor.silence()):
            cause = f"{silence}, so a stop of {part} could not be confirmed"
        if self._halted:
            return NOT_SENT
        return failed("it was not started", cause) if cause else None

    def _halt_work(self) -> None:
        if self._running and self._stopping_since is None:
            self._work.halt()
            self._stopping_since = time.monotonic()
            self._changed.notify()

    async def _supervise(self) -> None:
        """Yield to a rival, cancel what the work leaves behind, and return when all is still."""
        settling: asyncio.Task[None] | None = None
        overdue, part, ending = False, self._part, Flag()
        late_goals = wait_for_late_goals(part, set(self._owners.inner_actions), ending)
        self._late_goals = asyncio.create_task(late_goals)
        # One short-lived list tells a rival's goal from the next one that our own server sends.
        watched = [part.monitors[a] for a in self._owners.inner_actions if part.inner_actions(a)]
        for monitor in watched:
            monitor.on_each_list.append(self._yield_to_a_rival)
        try:
            while True:
                ours, rivals = self._yield_to_a_rival()
                if self._stopping_since is not None:
                    ending.set()
                if ours or rivals or not self._work_ended:
                    if settling is not None:
                        settling.cancel()
                    settling = None
                elif settling is None:
                    settling = asyncio.create_task(self._settle())
                elif settling.done():
                    return settling.result()
                if self._work_ended and rivals and not ours and await self._yielded(rivals):
                    return None
                if self._stopping_since is not None:
                    self._cancel(ours)
                if self._work_ended and not overdue and self._stopping_s() > REST_TIMEOUT_S:
                    overdue = True
                    causes = self._failure, await self._why_not_still(ours)
                    self.outcome_unknown("; ".join(filter(None, causes)))
                    continue
                changes = [self._changed.future, *part.status_changes()]
                await first_of(*changes, *filter(None, [settling]), timeout=LOOK_PERIOD_S)
        finally:
            for monitor in watched:
                monitor.on_each_list.remove(self._yield_to_a_rival)
            for task in filter(None, [settling, self._late_goals]):
                task.cancel()

    def _yield_to_a_rival(self) -> tuple[list[ListedGoal], list[ListedGoal]]:
        """Returns our inner goals, and the rivals' goals."""
        ours, rivals = self._owners.sort()
        if rivals and self._stopping_since is None:
            self._rival = rivals[0]
            self._halt_work()
        return ours, rivals

    def _stopping_s(self) -> float:
        return time.monotonic() - (self._stopping_since or time.monotonic())

    def _cancel(self, goals: list[ListedGoal]) -> None:
        """Each by its id: a cancel of all goals could hit one that a rival has just sent."""
        wait_s = 0.0 if self._work_ended else OWN_CANCEL_S
        if self._recovering:  # it has to hear of a rival before it takes inner goals for its own
            wait_s = REDISCOVERY_S / 4
        own_id = self._goal.id if self._goal else b""
        own = [goal for goal in self._part.active_goals() if goal.id == own_id]
        for goal in (*goals, *own) if self._stopping_s() >= wait_s else ():
            due = time.monotonic() - self._cancelled.get(goal.id, -math.inf) > CANCEL_AGAIN_S
            if due and goal.status != GoalStatus.STATUS_CANCELING:
                self._part.monitors[goal.action].insist(goal.id)
                self._cancelled[goal.id] = time.monotonic()
                self._cut_short |= not self._work_ended and goal not in own

    async def _yielded(self, rivals: list[ListedGoal]) -> bool:
        """Whether the part is now a rival's, with no goal of ours still to turn up beside it."""
        theirs = {
            a for goal in rivals for a in (goal.action, *self._part.inner_actions(goal.action))
        }
        pinging = asyncio.create_task(self._inner_idle(self._owners.inner_actions - theirs))
        await first_of(pinging, timeout=4 * QUIET_S)
        if pinging.cancel():
            return False
        ours, rivals = self._owners.sort()
        return bool(rivals) and not ours

    async def _settle(self) -> None:
        """It is cancelled, and begun again, whenever another inner goal turns up."""
        since = time.monotonic()
        if self._recovering:
            await asyncio.sleep(self._began + REDISCOVERY_S - since)
        if self._owners.inner_actions:
            await self._inner_idle(self._owners.inner_actions)
            if self._late_goals:
                await asyncio.shield(self._late_goals)
            if not self._owners.sort()[0]:
                self._end_inner()
                self.save_state(self._work_note)
        if self._part.sensor:
            await self._part.sensor.stood_still(since)

    def _end_inner(self) -> None:
        """Any later goal of an inner action is a rival's."""
        self._owners.inner_actions, self._inner_ended = set(), True

    async def _inner_idle(self, actions: set[str]) -> None:
        """A goal that a server has not read yet is in no list, and the part is about to move.

        Once the server has answered a later request, it has read that goal. The pause and the
        second answer give the list with that goal the time to arrive.
        """

        async def ping(action: str) -> None:
            self._unanswered.add(action)
            await self._part.monitors[action].ping(self._part.monitors.values())
            self._unanswered.discard(action)

        if actions:
            await asyncio.gather(*map(ping, actions))
            await asyncio.sleep(QUIET_S)
            await asyncio.gather(*map(ping, actions))

    async def _why_not_still(self, ours: list[ListedGoal]) -> str:
        part = self._part
        if ours:
            return f"its inner action {ours[0].action} has not ended"
        if self._unanswered:
            return f"its inner action {min(self._unanswered)} does not answer, and may yet start"
        if self._late_goals and not self._late_goals.done():
            return "an inner action was slow to answer, and may yet start"
        if part.sensor and (motion := part.sensor.motion()):
            return f"{part} is still moving: {motion}"
        return (part.sensor and await part.sensor.silence()) or f"{part} is still moving"

    async def _true_result(self, result: CallResult) -> CallResult:
        part = self._part
        if self._rival:
            cause = f"another client took {part} over, with a goal on {self._rival.action}"
            result = CallResult(CallState.CANCELLED, cause, preempted=True)
        elif self._cut_short and result.outcome is CallState.SUCCEEDED:
            # Nav2's navigator takes a cancelled path for one that was followed to its end.
            result = CallResult(CallState.CANCELLED, "the goal was cancelled")
        elif result.outcome is CallState.SUCCEEDED and self._goal and part.has_joints:
            joints = part.sensor.positions() if part.sensor else {}
            result = self._goal.checked(result, joints, part.goal_tolerance)
        elif result.outcome is CallState.FAILED and self._goal and not self._halted:
            inactive = await part.why_inactive(self._goal.action)
            if inactive not in result.text:
                result = replace(result, text=f"{result.text}; {inactive}")
        return result

    def _with_doubt(self, result: CallResult) -> CallResult:
        """Without evidence, a call that was halted must not pass for a part that stands."""
        if not (self._halted and (doubt := self._part.no_evidence())):
            return result
        self._part.use.halted_at = time.monotonic()
        is_success = result.outcome is CallState.SUCCEEDED  # its text may be JSON
        return result if is_success else replace(result, text=f"{result.text}; {doubt}")
