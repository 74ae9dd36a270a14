"""Where a motion ended. Nav2 also succeeds near a goal that it cannot reach."""

from __future__ import annotations

import asyncio
import json
from dataclasses import replace

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.executor.motion.part import MovingPart
from robonix_pilot.executor.pose import Pose
from robonix_pilot.executor.waiting import Flag, first_of
from robonix_pilot.wire.results import json_object

POSE_WAIT_S = 2.0
HURRIED_WAIT_S = 0.1  # somebody waits for the word "stopped"


async def with_pose(
    result: CallResult, part: MovingPart, target: Pose | None, halted: Flag
) -> CallResult:
    """The result is left as it is if TF has no pose."""
    if not (part.frames and part.ros.transforms.published):
        return result
    lookup = asyncio.create_task(part.ros.transforms.lookup(part.frames, POSE_WAIT_S))
    await first_of(lookup, halted.future)
    await first_of(lookup, timeout=HURRIED_WAIT_S)
    if lookup.cancel() or lookup.exception():
        return result
    pose = lookup.result()
    gap = round(pose.distance_to(target), 2) if target and target.frame == pose.frame else None
    data = json_object(result.text)
    if result.outcome is CallState.SUCCEEDED and (data or result.text == "done"):
        data |= {"ended_at": pose.rounded()} | ({} if gap is None else {"metres_from_goal": gap})
        return replace(result, text=json.dumps(data, ensure_ascii=False))
    where = "{} is at x {x:.2f}, y {y:.2f}, heading {yaw_deg:.0f}°".format(part, **pose.rounded())
    how_far = "" if gap is None else f", {gap:g} m from the goal"
    return replace(result, text=f"{result.text}; {where}{how_far}")
