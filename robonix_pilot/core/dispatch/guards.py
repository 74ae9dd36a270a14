"""The policy's conditions on a call: `require` before it, `while` during it, `ensure` after it."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.conditions import Condition, Reading, Readings
from robonix_pilot.core.context.toolbox import ToolboxCache
from robonix_pilot.core.dispatch.state_reader import StateReader
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.geometry import Point, points_in
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy import GUARDS, POSE, Policy

POLL_S = 0.08

log = logging.getLogger(__name__)


class CallGuard:
    """For one call."""

    def __init__(
        self, step: PlanStep, policy: Policy, state: StateReader, toolboxes: ToolboxCache
    ) -> None:
        # A capability that only works out the arguments of this one passes its rules on to it.
        calls = [step.call, *([step.parent.call] if step.parent and step.parent.composite else [])]
        self._require, self._while, self._ensure = (
            [
                guard
                for guard in {g.text: g for c in calls for g in policy.guards(c, kind)}.values()
                if not (guard.uses_goal and step.traits.read_only)
            ]
            for kind in GUARDS
        )
        self._step = step
        self._state = state
        self._toolboxes = toolboxes
        self._has_pose = POSE in state.sources
        self._on_the_way = [g for g in self._require + self._while if g.zones and g.uses_goal]
        self._goals: Sequence[Point | None] = [None]
        self._at_start: Readings = {}
        self.needs_watching = bool(self._while or (self._on_the_way and self._has_pose))

    async def check_start(self) -> None:
        """Raises RefusedError, or TaskError if the executor is away."""
        guards, newer_than = self._require + self._while, time.monotonic()
        if any(guard.uses_goal for guard in guards + self._ensure):
            self._goals = await self._find_goals(newer_than)
        names = _reads(guards) | ({POSE} if self._on_the_way and self._has_pose else set())
        self._at_start = await self._state.read(names, newer_than)
        if POSE in names and self._on_the_way and _position(self._at_start[POSE]) is None:
            raise RefusedError(f"policy: {_no_position(self._at_start[POSE])}")
        if cause := self._why_false(guards, self._at_start, self._goals):
            raise RefusedError(f"policy: {cause}")

    async def watch(self) -> str:
        """Returns once the call must be cancelled, with the reason."""
        zoned = self._on_the_way if self._has_pose else []
        names = _reads(self._while) | ({POSE} if zoned else set())
        readings = {name: self._at_start[name] for name in names}
        asking: dict[str, asyncio.Task[Reading]] = {}
        # The robot may leave a zone that it is in, so such a zone counts only once it has left.
        armed = [guard for guard in zoned if not self._crosses(guard, readings)]
        began = time.monotonic()
        while True:
            await asyncio.sleep(POLL_S)
            asking = {name: asking.get(name) or self._state.ask(name) for name in names}
            if asking:
                await asyncio.wait(asking.values(), timeout=POLL_S)
            for name in names:
                age = time.monotonic() - max(readings[name].asked, began)
                if asking[name].done():
                    readings[name] = asking.pop(name).result()
                elif age > self._state.sources[name].max_age_s:
                    readings[name] = Reading(None, f"is stale: it is {age:.1f} s old")
            if cause := self._why_false(self._while, readings, self._goals):
                return f"policy: {cause}"
            here = _position(readings[POSE]) if zoned else Point(0, 0)
            if here is None:
                return f"policy: {_no_position(readings[POSE])}"
            for guard in zoned:
                if not self._crosses(guard, readings):
                    armed = [*{g.text: g for g in (*armed, guard)}.values()]
                elif guard in armed:
                    where = f"x {here.x:.2f}, y {here.y:.2f}"
                    return f"policy: on the way, at {where}, `{guard.text}` is false"

    async def check_end(self, result: CallResult) -> CallResult:
        if result.outcome is not CallState.SUCCEEDED or not self._ensure:
            return result
        readings = await self._state.read(_reads(self._ensure), time.monotonic())
        if cause := self._why_false(self._ensure, readings, self._goals[-1:]):
            text = f"policy: it ended, but {cause}. It reported: {result.text}"
            return replace(result, outcome=CallState.FAILED, text=text)
        return result

    async def _find_goals(self, newer_than: float) -> Sequence[Point | None]:
        call = self._step.call
        # Asked again, because an earlier call of the same plan may have moved a place.
        capability = (await self._toolboxes.get(log.warning)).find(call.name)
        if goals := list(points_in(call.arguments, capability.places if capability else {})):
            return goals
        if self._has_pose and not self._step.traits.background:  # such as a turn on the spot
            return [_position((await self._state.read([POSE], newer_than))[POSE])]
        return [None]

    def _why_false(
        self, guards: Sequence[Condition], readings: Readings, goals: Sequence[Point | None]
    ) -> str:
        arguments = self._step.call.arguments
        causes = (
            guard.why_false(readings, arguments, goal)
            for guard in guards
            for goal in (goals if guard.uses_goal else goals[:1])
        )
        return next(filter(None, causes), "")

    def _crosses(self, guard: Condition, readings: Readings) -> bool:
        """Whether the guard would refuse a drive to where the robot is now."""
        here, arguments = _position(readings[POSE]), self._step.call.arguments
        return bool(guard.why_false(self._at_start, arguments, self._goals[-1], via=here))


def _reads(guards: Sequence[Condition]) -> set[str]:
    return {name for guard in guards for name in guard.reads}


def _position(pose: Reading) -> Point | None:
    return next(points_in(pose.value, {}), None)


def _no_position(pose: Reading) -> str:
    return f"the zones cannot be kept, since state.{POSE} {pose.problem or 'has no x and y'}"
