"""The gripper and the trajectory controller of real ros2_control, with their default settings."""

import json

import pytest
import yaml

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.settings.errors import ConfigError
from support.commands import ROOT
from support.executor import Executor
from support.process import Process

SHIPPED = ROOT / "config" / "moveit" / "capabilities.yaml"


def with_an_object(half_width):
    """The mock's fingers then stay this much wider than they are told."""
    return {"position_state_following_offset": half_width}


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize(
    "half_width",
    [0.02, 0.004, 0],
    ids=["the controller aborts", "it is within the controller's tolerance", "nothing"],
)
def test_a_gripper_tells_whether_it_holds_something(own_rig, tmp_path, parallel, half_width):
    rig = own_rig(moveit=False, parallel_gripper=parallel, hand=with_an_object(half_width))
    file = yaml.safe_load(SHIPPED.read_text())
    for action in (
        one["action"] for one in file["capabilities"] if "grip" in one.get("action", ())
    ):
        if parallel and "Parallel" not in action["type"]:
            position = action["message"]["command"]["position"]
            action["type"] = "control_msgs/action/ParallelGripperCommand"
            action["message"] = {"command": {"position": [position]}}
    with Executor(tmp_path, yaml.safe_dump(file), namespace=rig.namespace) as executor:
        closed = json.loads(executor.call("close_gripper").text)
        assert closed == {"holding": half_width > 0, "position": half_width}
        grasp = executor.call("grasp")
        assert (grasp.outcome is CallState.SUCCEEDED) == (half_width > 0), grasp.text
        assert json.loads(executor.call("open_gripper").text)["holding"] is False


def test_a_jammed_gripper_holds_nothing(own_rig, tmp_path):
    rig = own_rig(moveit=False, hand={"disable_commands": True})
    with Executor(tmp_path, SHIPPED, namespace=rig.namespace) as executor:
        result = executor.call("close_gripper")
    assert result.outcome is CallState.FAILED and "did not close" in result.text


async def test_a_grip_that_no_joint_states_could_show_stops_the_start(tmp_path):
    pytest.importorskip("control_msgs")
    entry = next(
        e for e in yaml.safe_load(SHIPPED.read_text())["capabilities"] if "grasp" in e["name"]
    )
    del entry["moves"]
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump({"capabilities": [entry]}))
    host = Host(Places(tmp_path / "remembered.yaml"))
    try:
        with pytest.raises(ConfigError, match="grip needs `moves`"):
            load_capabilities(tmp_path / "robot.yaml", host)
    finally:
        await host.close()


def test_a_draft_without_moveit_runs_and_gives_the_controllers_own_error(own_rig, tmp_path):
    rig = own_rig(moveit=False, parallel_gripper=True, arm={"disable_commands": True})
    init = Process("init", "--ros-args", "-r", f"__ns:={rig.namespace}")
    assert init.wait() == 0
    file = yaml.safe_load(init.log[init.log.index("# Drafted") :])
    arm, hand, _ = file["capabilities"]
    arm["action"]["message"]["path_tolerance"] = [{"name": "panda_joint1", "position": 0.1}]
    assert hand["arguments"] == {"position": {"type": "number", "minimum": 0, "maximum": 0.04}}
    with Executor(tmp_path, yaml.safe_dump(file), namespace=rig.namespace) as executor:
        assert executor.call("move_panda_hand", position=0.02).outcome is CallState.SUCCEEDED
        assert rig.joints["panda_finger_joint1"] == 0.02
        joints = {name: rig.joints[name] for name in arm["arguments"] if name != "seconds"}
        result = executor.call("move_panda_arm", **joints | {"panda_joint1": 1})
        assert result.outcome is CallState.FAILED and "PATH_TOLERANCE_VIOLATED" in result.text
        rig.switch(deactivate_controllers=["panda_arm_controller"])
        assert "rejected the goal" in executor.call("move_panda_arm", **joints).text
