"""A stop reaches the controller, also where move_group does not pass it on."""

import signal

import pytest

from robonix_pilot.core.calls import CallState
from support.commands import ROOT
from support.executor import Executor

FOLLOW = "panda_arm_controller/follow_joint_trajectory"
FILE = f"""
include: {ROOT / "config" / "moveit" / "capabilities.yaml"}
capabilities:
  - name: replay
    description: x
    action: {{name: execute_trajectory, type: moveit_msgs/action/ExecuteTrajectory}}
"""


@pytest.fixture
def rig(own_rig):
    return own_rig()


@pytest.fixture
def executor(rig):
    with Executor(rig.folder, FILE, namespace=rig.namespace) as executor:
        yield executor


def test_a_confirmed_stop_leaves_the_arm_still_and_usable(rig, executor):
    for _ in range(3):
        move = executor.start("move_arm_to", pose="extended")
        rig.wait_for_motion()
        executor.cancel(move.id)
        assert move.result().outcome is CallState.CANCELLED
        assert rig.radians_moved_from_now() == 0 and rig.joints["panda_joint4"] < -0.1


def test_a_trajectory_stops_although_its_server_ignores_a_cancel(rig, executor):
    names = [f"panda_joint{n}" for n in range(1, 8)]
    start = [rig.joints[name] for name in names]
    end = {"positions": [2.0, *start[1:]], "time_from_start": {"sec": 30}}
    points = [{"positions": start}, end]
    trajectory = {"joint_trajectory": {"joint_names": names, "points": points}}
    move = executor.start("replay", trajectory=trajectory)
    rig.wait_for_motion()
    executor.cancel(move.id)
    assert move.result().outcome is CallState.CANCELLED
    assert rig.radians_moved_from_now() == 0 and rig.joints["panda_joint1"] < 1


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL])
def test_the_arm_stops_without_move_group_and_nothing_is_claimed(rig, executor, fault):
    move = executor.start("move_arm_to", pose="extended")
    rig.wait_for_motion()
    rig.panda.signal("move_group", fault)
    executor.cancel(move.id, wait_ms=1)
    rig.wait(lambda: not rig.running[FOLLOW], "the controller's goal to end")
    rig.radians_moved_from_now(states=10)
    assert rig.radians_moved_from_now() == 0 and rig.joints["panda_joint4"] < -0.1
    assert move.result().outcome is CallState.UNKNOWN


def test_an_executor_that_crashed_stops_the_arm_when_it_is_back(rig, executor):
    joints = {f"joint{n}": rig.joints[f"panda_joint{n}"] for n in range(1, 8)}
    _stream = executor.start("move_joints", **joints | {"joint1": 2.9}, seconds=60)
    rig.wait_for_motion()
    executor.crash()
    executor.launch()
    rig.wait(lambda: not rig.running[FOLLOW], "the controller's goal to end")
    assert rig.joints["panda_joint1"] < 2.5
