"""Where a motion ended, and whether that is its goal. Nav2 also succeeds far from a goal."""

from __future__ import annotations

import asyncio
import json
import math
import time
from dataclasses import replace
from typing import Any

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.drivers.action.nav2 import poses_of, waypoints_of
from robonix_pilot.executor.motion.part import USUAL_FRAMES, MovingPart
from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.robonix.results import json_object
from robonix_pilot.ros.support.tf_buffer import TransformError

POSE_WAIT_S = 2.0
HURRIED_WAIT_S = 0.1  # somebody waits for the word "stopped"
TRACK_PERIOD_S = 0.1
MAX_UNSEEN_S = 1.0  # in a longer gap of its track, the part may have been at a waypoint


class Arrival:
    """Make it when the goal is sent, and close it. Without a pose in TF it changes no result."""

    def __init__(self, part: MovingPart, goal: Any) -> None:
        self._part = part
        targets, waypoints = poses_of(goal), waypoints_of(goal)
        self.frames = part.frames or (USUAL_FRAMES if targets and part.is_base else None)
        self._target: Pose | None = None
        self._nearest: dict[int, float] = {}  # how near it has been, by the waypoint's index
        self._tasks: list[asyncio.Task[None]] = []
        if self.frames and targets:
            self._tasks.append(asyncio.create_task(self._aim(targets[-1], self.frames)))
        if self.frames and len(waypoints) > 1:
            waypoints.popitem()  # the last is the target
            self._tasks.append(asyncio.create_task(self._track(waypoints, self.frames)))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def judge(self, result: CallResult, halted: Flag) -> CallResult:
        part = self._part
        if not (self.frames and part.ros.transforms.published):
            return result
        lookup = asyncio.create_task(part.ros.transforms.lookup(self.frames, POSE_WAIT_S))
        await first_of(lookup, halted.future)
        await first_of(lookup, timeout=HURRIED_WAIT_S)
        if lookup.cancel() or lookup.exception():
            return result
        pose = lookup.result()
        gap = round(pose.distance_to(self._target), 2) if self._target else None
        if result.outcome is CallState.SUCCEEDED and (miss := self._miss(gap)):
            result = CallResult(CallState.FAILED, f"the server reported success, but {miss}")
        data = json_object(result.text)
        if result.outcome is CallState.SUCCEEDED and (data or result.text == "done"):
            data["ended_at"] = pose.rounded()
            data |= {} if gap is None else {"metres_from_goal": gap}
            return replace(result, text=json.dumps(data, ensure_ascii=False))
        where = "x {x:.2f}, y {y:.2f}, heading {yaw_deg:.0f}°".format(**pose.rounded())
        how_far = "" if gap is None else f", {gap:g} m from the goal"
        return replace(result, text=f"{result.text}; {part} is at {where}{how_far}")

    def _miss(self, gap: float | None) -> str:
        tolerance = self._part.goal_tolerance
        misses = [
            f"waypoint {index + 1} was missed by {metres:.2f} m"
            for index, metres in self._nearest.items()
            if metres > tolerance
        ]
        if gap is not None and gap > tolerance:
            misses.append("the goal was not reached")
        return f"{', and '.join(misses)} (the tolerance is {tolerance:g} m)" if misses else ""

    async def _aim(self, target: Pose, frames: Frames) -> None:
        self._target = await self._placed(target, frames.frame)

    async def _placed(self, pose: Pose, frame: str) -> Pose | None:
        """The pose in this frame, as of now: its own frame may be one that moves with the part."""
        own_frame = pose.frame.lstrip("/")
        if own_frame in ("", frame):
            return pose
        try:
            origin = await self._part.ros.transforms.lookup(Frames(frame, own_frame), POSE_WAIT_S)
        except TransformError:
            return None
        cos, sin = math.cos(origin.yaw), math.sin(origin.yaw)
        x, y = origin.x + cos * pose.x - sin * pose.y, origin.y + sin * pose.x + cos * pose.y
        return Pose(x, y, origin.yaw + pose.yaw, frame)

    async def _track(self, waypoints: dict[int, Pose], frames: Frames) -> None:
        """It gives up, and accuses no waypoint, if it loses sight of the part."""
        transforms = self._part.ros.transforms
        placed = await asyncio.gather(*(self._placed(p, frames.frame) for p in waypoints.values()))
        known = {index: pose for index, pose in zip(waypoints, placed, strict=True) if pose}
        try:
            before, seen = await transforms.lookup(frames, POSE_WAIT_S), time.monotonic()
            while True:
                pose = await transforms.lookup(frames, MAX_UNSEEN_S, seen - MAX_UNSEEN_S)
                if time.monotonic() - seen > MAX_UNSEEN_S:
                    break
                for index, waypoint in known.items():
                    metres = _distance_to_line(waypoint, before, pose)
                    self._nearest[index] = min(metres, self._nearest.get(index, math.inf))
                before, seen = pose, time.monotonic()
                await asyncio.sleep(TRACK_PERIOD_S)
        except TransformError:
            pass
        self._nearest.clear()


def _distance_to_line(point: Pose, start: Pose, end: Pose) -> float:
    dx, dy = end.x - start.x, end.y - start.y
    along = ((point.x - start.x) * dx + (point.y - start.y) * dy) / ((dx**2 + dy**2) or 1.0)
    share = min(1.0, max(0.0, along))
    return math.hypot(start.x + share * dx - point.x, start.y + share * dy - point.y)
