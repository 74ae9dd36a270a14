"""What is particular to the goals of MoveIt and ros2_control: where they leave the joints.

Their success is only a claim. By default a trajectory controller checks no tolerance, so it
succeeds with a blocked arm, and MoveIt passes that on. A gripper's controller succeeds while the
fingers still move, and by default aborts when they stall on the thing that they were to hold.
"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.executor.driver_keys import GripKeys
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.robonix.results import json_object

Joints = Mapping[str, float]  # positions by name

GRIPPER_ACTIONS = (
    "control_msgs/action/GripperCommand",
    "control_msgs/action/ParallelGripperCommand",  # the only one from Kilted on
)
GRIP_MARGIN = 0.05  # of the stroke: fingers that are nearer than this to a position are at it


def missed_joints(goal: Any, reply: Any, joints: Joints, tolerance: float) -> str:
    """How the joints differ from the end of the goal's trajectory. Empty if they are there."""
    gaps = {
        name: abs(math.remainder(joints[name] - target, math.tau))  # a joint may turn for ever
        for name, target in _last_point(goal, reply).items()
        if math.isfinite(joints.get(name, math.nan) - target)
    }
    misses = [f"{name} is {gap:.3g} from its goal" for name, gap in gaps.items() if gap > tolerance]
    return f"{', '.join(misses)} (the tolerance is {tolerance:g})" if misses else ""


def why_aborted(reply: Any) -> str:
    """MoveIt's code for a goal that it cannot plan for is often a mere TIMED_OUT or FAILURE."""
    planned = getattr(getattr(reply, "planned_trajectory", None), "joint_trajectory", None)
    if planned is None or planned.points:
        return "the goal was aborted"
    return "no motion was planned; the goal may be out of reach, or in a collision"


def _last_point(goal: Any, reply: Any) -> Joints:
    if getattr(getattr(goal, "planning_options", None), "plan_only", False):
        return {}
    trajectory: Any = getattr(reply, "planned_trajectory", getattr(goal, "trajectory", None))
    trajectory = getattr(trajectory, "joint_trajectory", trajectory)  # MoveIt wraps it
    if type(trajectory).__name__ != "JointTrajectory" or not trajectory.points:
        return {}
    return dict(zip(trajectory.joint_names, trajectory.points[-1].positions, strict=False))


class Grip:
    """The `grip` of an entry. The constructor raises ConfigError."""

    def __init__(self, given: GripKeys) -> None:
        self.given = given
        if given.open == given.closed:
            raise given["open"].error("open and closed must differ")

    def judge(self, goal: Any, result: CallResult, joints: Joints) -> CallResult:
        """By where the fingers have come to rest."""
        joint, asked = self.given.joint, goal.command.position
        if not math.isfinite(position := joints.get(joint, math.nan)):
            return failed(f"the joint states have no {joint}, so the grip is not known")
        opening = self._opening(position)
        too_wide = opening - self._opening(asked if isinstance(asked, float) else asked[0])
        holding, where = too_wide > GRIP_MARGIN, f"{joint} is at {position:.3g}"
        if too_wide < -GRIP_MARGIN:
            return failed("the gripper did not open", where)
        if holding and opening > 1 - GRIP_MARGIN:
            return failed("the gripper did not close", where)
        if self.given.must_hold and not holding:
            return failed("the gripper holds nothing", where)
        data = json_object(result.text) | {"holding": holding, "position": position}
        return succeeded(json.dumps(data, ensure_ascii=False))

    def _opening(self, position: float) -> float:
        """From 0 for closed to 1 for open."""
        share = (position - self.given.closed) / (self.given.open - self.given.closed)
        return min(1.0, max(0.0, share))
