"""One abort of one motion, judged by the joint states."""

from __future__ import annotations

import signal
import time
from pathlib import Path
from typing import Any

from action_msgs.srv import CancelGoal
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import Constraints, JointConstraint, MotionPlanRequest
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from benchmarks.arm.cases import Abort, Case
from benchmarks.arm.rig import CONFIG, FOLLOW, Rig
from benchmarks.arm.stack import READY

POSES = {"ready": READY, "extended": READY | {"panda_joint2": 0, "panda_joint4": 0}}
SECONDS = 8  # of a motion without MoveIt, which is then about as fast as one with it
WATCH_S = 1.0


def without_approvals(folder: Path) -> Path:
    shipped, path = (CONFIG / "capabilities.yaml").read_text(), folder / "capabilities.yaml"
    path.write_text(shipped.replace("needs_approval: true", "needs_approval: false"))
    return path


def abort(rig: Rig, case: Case, delay_s: float, *, bare: bool) -> Abort:
    pose = "extended" if rig.joints["panda_joint4"] < -1.2 else "ready"
    listed = rig.goal_listed
    if bare:
        handle = _send_bare(rig, case, pose)
        ended = rig.begin(handle.get_result_async)
    else:
        joints = {name.removeprefix("panda_"): at for name, at in POSES[pose].items()}
        direct = "move_joints", joints | {"seconds": SECONDS}
        ended = rig.send(("move_arm_to", {"pose": pose}) if case.moveit else direct)
    if case.early:
        rig.wait(lambda: rig.goal_listed > listed, "move_group to take the goal")
        delay_s += rig.goal_listed - time.monotonic()
    else:
        rig.wait_for_motion()
    time.sleep(max(0, delay_s))
    if case.frozen:
        rig.panda.signal("move_group", signal.SIGSTOP)
    asked = time.monotonic()
    if bare:
        rig.begin(handle.cancel_goal_async)
    reply = ended if bare else rig.begin_call("pilot/stop", Trigger)
    watched = asked + WATCH_S + 0.1
    rig.wait(lambda: reply.done() or (case.frozen and time.monotonic() > watched), "the answer")
    is_confirmed = reply.done() and (bare or reply.result().success)
    stopped_s = time.monotonic() - asked if is_confirmed else None
    radians = rig.radians_moved_from_now() if is_confirmed else 0.0
    rig.wait(lambda: time.monotonic() > watched, "the end of the watch")
    ran_on = rig.moved > asked + WATCH_S
    rest_s = rig.moved - asked if rig.moved > asked and not ran_on else None
    _put_right(rig, ended)
    return Abort(stopped_s, radians, ran_on, rest_s)


def _send_bare(rig: Rig, case: Case, pose: str) -> Any:
    """The same goals as those of the shipped file."""
    joints = {name: float(at) for name, at in POSES[pose].items()}
    if not case.moveit:
        end = JointTrajectoryPoint(positions=[*joints.values()])
        end.time_from_start = Duration(sec=SECONDS)
        trajectory = JointTrajectory(joint_names=[*joints], points=[end])
        return rig.send_goal(FOLLOW, FollowJointTrajectory, trajectory=trajectory)
    near = {"tolerance_above": 0.001, "tolerance_below": 0.001, "weight": 1.0}
    goal = [JointConstraint(joint_name=name, position=at, **near) for name, at in joints.items()]
    request = MotionPlanRequest(group_name="panda_arm", allowed_planning_time=3.0)
    request.max_velocity_scaling_factor = request.max_acceleration_scaling_factor = 0.1
    request.start_state.is_diff = True
    request.goal_constraints = [Constraints(joint_constraints=goal)]
    return rig.send_goal("move_action", MoveGroup, request=request)


def _put_right(rig: Rig, ended: Any) -> None:
    rig.panda.signal("move_group", signal.SIGCONT)
    if rig.running.get(FOLLOW):
        rig.call(f"{FOLLOW}/_action/cancel_goal", CancelGoal)
    rig.answer(ended)
    rig.wait(lambda: not any(rig.running.values()), "all goals to end")
    deadline = time.monotonic() + 30
    while not (stop := rig.stop()).success:
        if time.monotonic() > deadline:
            raise RuntimeError(f"the pilot's stop stays unconfirmed: {stop.message}")
        rig.radians_moved_from_now(states=10)
