"""The policy's conditions: `require` before a call, `while` and `until` in it, `ensure` after."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from robonix_pilot.core.calls import IN_THE_TEXT, UNAVAILABLE, CallResult, CallState
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.dispatch.until import Until
from robonix_pilot.core.geometry import Point, points_in
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.rules import POSE, meaning_of
from robonix_pilot.core.policy.zones import Course, Forbids, ZoneKeeper
from robonix_pilot.core.state.conditions import Clause, Reading, Readings
from robonix_pilot.core.state.reader import StateReader
from robonix_pilot.core.text import parse_value
from robonix_pilot.core.tools.cache import ToolboxCache

POLL_S = 0.08


class Guarding:
    """What the guards of all calls share."""

    def __init__(self, state: StateReader, toolboxes: ToolboxCache) -> None:
        self._state = state
        self._toolboxes = toolboxes
        self._zones: dict[object, ZoneKeeper] = {}
        self._last_tasks: list[str] = []

    def for_call(self, step: PlanStep) -> CallGuard:
        keepers = [
            self._zones.setdefault(meaning_of(zone), ZoneKeeper(zone))
            for zone in step.target.guards.zones
        ]
        # Whoever has just given a task or an approval may have changed something before that.
        follows_person = step.traits.waits_for_approval or step.caller.task_ids != self._last_tasks
        self._last_tasks = list(step.caller.task_ids)
        return CallGuard(step, self._state, self._toolboxes, keepers, anew=follows_person)


class CallGuard:
    """For one try of one call."""

    def __init__(
        self,
        step: PlanStep,
        state: StateReader,
        toolboxes: ToolboxCache,
        zones: Sequence[ZoneKeeper],
        *,
        anew: bool,
    ) -> None:
        traits = step.traits
        self._anew = anew
        self._may_presume = not (traits.resources or traits.destructive or traits.background)
        self._guards = step.target.guards
        self._call = step.call
        self._arguments = step.call.arguments
        self._state = state
        self._toolboxes = toolboxes
        self._zones = zones
        self.until = Until(step, state)
        self._watched = _reads(self._guards.during) | self.until.reads
        self._watched |= {POSE} if zones else set()
        self._goals: Sequence[Point | None] = [None]
        self._at_start: Readings = {}
        self.needs_watching = bool(self._guards.during or zones or self.until)

    async def check_start(self) -> bool:
        """Whether its work is done already. Raises RefusedError, or TaskError."""
        guards = self._guards
        if any(clause.uses_goal for clause in guards):
            self._goals = await self._find_goals()
        names = _reads([*guards.require, *guards.zones]) | self._watched
        readings = await self._state.current(names, anew=self._anew, may_presume=self._may_presume)
        self._at_start = readings
        cause = self._why_false([*guards.require, *guards.during], readings, self._goals)
        if not cause and self._goals[-1] is None and any(one.uses_goal for one in guards.ensure):
            cause = "it is not known where this call drives to, so its `ensure` cannot be checked"
        if cause:
            raise RefusedError(f"policy: {cause}")
        if self._zones:
            self._check_zones(readings)
        self.until.goal = self._goals[-1]
        return bool(self.until) and await self.until.holds_at_start(readings)

    async def watch(self) -> tuple[str, Cause]:
        """Returns once the call must be cancelled, with the reason."""
        try:
            with self.until.looking():
                await self._watch()
        except RefusedError as refusal:
            return str(refusal), Cause.OTHER
        return str(self.until), Cause.DONE

    async def _watch(self) -> None:
        """Returns when the work is done. Raises RefusedError."""
        readings, began = dict(self._at_start), time.monotonic()
        asking: dict[str, asyncio.Future[Reading]] = {}
        for zone in self._zones:
            zone.note_start(self._course())
        while True:
            await self._state.until_changed(self._watched, POLL_S)
            before = readings.get(POSE)
            for name in self._watched - asking.keys():
                asking[name] = self._state.poll(name, newer_than=self._at_start[name].asked)
            if asking:
                await asyncio.wait(asking.values(), timeout=POLL_S)
            for name in self._watched:
                age = time.monotonic() - max(readings[name].asked, began)
                if asking[name].done():
                    readings[name] = asking.pop(name).result()
                elif age > self._state.max_age_s(name):
                    readings[name] = Reading(None, f"is stale: it is {age:.1f} s old")
            if before and self._zones:
                self._check_way(self._position(before), readings)
            if cause := self._why_false(self._guards.during, readings, self._goals):
                raise RefusedError(f"policy: {cause}")
            if self.until and self.until.is_reached(readings):
                return

    async def check_end(self, result: CallResult) -> str:
        """Why a call that has reported success has failed, if it has."""
        if result.outcome is not CallState.SUCCEEDED:
            return ""
        if self.until and (cause := await self.until.why_not_at_end()):
            return f"it ended, but {cause}"
        if not self._guards.ensure:
            return ""
        value = parse_value(result.text) if result.value is IN_THE_TEXT else result.value
        readings = await self._state.read(_reads(self._guards.ensure), time.monotonic())
        for clause in self._guards.ensure:
            if value is UNAVAILABLE and clause.uses_result:
                return "it ended, but its result is too long to be checked"
            if cause := clause.why_false(readings, self._arguments, self._goals[-1], value):
                return f"it ended, but {cause}"
        return ""

    async def _find_goals(self) -> Sequence[Point | None]:
        # Asked again, because an earlier call of the same plan may have moved a place.
        target = (await self._toolboxes.get()).find(self._call.name)
        return list(points_in(self._arguments, target.capability.places if target else {})) or [
            None
        ]

    def _why_false(
        self, clauses: Iterable[Clause], readings: Readings, goals: Sequence[Point | None]
    ) -> str:
        causes = (
            clause.why_false(readings, self._arguments, goal)
            for clause in clauses
            for goal in (goals if clause.uses_goal else goals[:1])
        )
        return next(filter(None, causes), "")

    def _check_zones(self, readings: Readings) -> None:
        """A goal that is known is checked. Whether it is or not, the way is watched."""
        here, frames = self._position(readings[POSE]), ("", self._toolboxes.policy.world.frame)
        goals = [goal for goal in self._goals if goal and goal.frame in frames]
        of_goal = [zone for zone in self._guards.zones if zone.uses_goal]
        if cause := self._why_false(of_goal, readings, goals):
            raise RefusedError(f"policy: {cause}")
        for zone in self._zones:
            forbids, first = self._forbids(zone.clause, readings), goals[0] if goals else None
            if cause := zone.why_not_start(here, first, self._course(), forbids):
                raise RefusedError(_explained(zone.clause, cause))

    def _check_way(self, before: Point, readings: Readings) -> None:
        here = self._position(readings[POSE])
        for zone in self._zones:
            if cause := zone.why_not_go_on(before, here, self._forbids(zone.clause, readings)):
                raise RefusedError(_explained(zone.clause, cause))

    def _forbids(self, zone: Clause, readings: Readings) -> Forbids:
        """Whether the clause would refuse a drive to a point, or would cancel one that is there."""

        def forbids(point: Point) -> bool:
            pose = self._at_start[POSE]
            if not zone.uses_goal:
                pose = Reading({**pose.value, **asdict(point)})
            value = zone.evaluate({**readings, POSE: pose}, self._arguments, point)
            if isinstance(value, str):
                raise RefusedError(f"policy: {value}, so `{zone.text:.160}` cannot be evaluated")
            return not value

        return forbids

    def _course(self) -> Course:
        pose = self._at_start[POSE].value
        heading = pose.get("yaw_deg") if isinstance(pose, dict) else None
        return Course.of(self._call, heading if isinstance(heading, int | float) else None)

    def _position(self, pose: Reading) -> Point:
        point = next(points_in(pose.value, {}), None) if isinstance(pose.value, dict) else None
        if point is None:
            cause = pose.problem or "has no x and y"
            raise RefusedError(f"policy: state.{POSE} {cause}, so the zones cannot be kept")
        return point


def _reads(clauses: Iterable[Clause]) -> set[str]:
    return {name for clause in clauses for name in clause.reads}


def _explained(zone: Clause, cause: str) -> str:
    return f"policy: {zone.message} ({cause})" if zone.message else f"policy: {cause}"
