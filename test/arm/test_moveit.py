"""The shipped file and the draft, against real MoveIt."""

import json
import math
import re

import pytest
import yaml

from robonix_pilot.core.calls import CallState
from support.commands import ROOT
from support.executor import Executor
from support.process import Process

CONFIG = ROOT / "config" / "moveit"
HAND = """
include: {}
capabilities:
  - {{name: hand, description: x, tf: {{frame: panda_link0, child: panda_link8}}}}
"""


@pytest.fixture(scope="module")
def executor(rig):
    text = HAND.format(CONFIG / "capabilities.yaml")
    with Executor(rig.folder, text, namespace=rig.namespace) as executor:
        yield executor


def test_each_named_pose_is_that_of_the_srdf(rig, executor):
    for pose, elbow, wrist in (("extended", 0, 1.571), ("ready", -2.356, 1.571)):
        assert executor.call("move_arm_to", pose=pose).outcome is CallState.SUCCEEDED
        at = rig.joints["panda_joint4"], rig.joints["panda_joint6"]
        assert at == pytest.approx((elbow, wrist), abs=0.002)
    assert executor.call("move_arm_to", pose="ready").outcome is CallState.SUCCEEDED
    assert "is not one of" in executor.call("move_arm_to", pose="dab").text


def test_the_hand_ends_at_its_pose_by_tf(executor):
    result = executor.call("move_hand_to", x=0.4, y=-0.1, z=0.5, yaw_deg=-30)
    assert result.outcome is CallState.SUCCEEDED, result.text
    hand = json.loads(executor.call("hand").text)
    assert math.dist((hand["x"], hand["y"]), (0.4, -0.1)) < 0.005
    assert hand["yaw_deg"] == pytest.approx(-30, abs=1.5)


def test_a_pose_out_of_reach_fails_with_moveits_code_and_nothing_moves(rig, executor):
    before = rig.joints
    result = executor.call("move_hand_to", x=0.9, y=0.9, z=1.2)
    assert result.outcome is CallState.FAILED and "out of reach" in result.text
    assert re.search(r": [A-Z_]+ \(val -?\d+\)", result.text)
    assert rig.joints == before


def test_the_draft_has_the_goals_of_the_shipped_file_and_moves_the_arm(rig, tmp_path):
    init = Process("init", "--ros-args", "-r", f"__ns:={rig.namespace}")
    assert init.wait() == 0
    text = init.log[init.log.index("# Drafted") :]
    files = yaml.safe_load(text), yaml.safe_load((CONFIG / "capabilities.yaml").read_text())
    drafted, shipped = ({one["name"]: one for one in file["capabilities"]} for file in files)
    assert drafted.keys() ^ shipped.keys() == {"move_joints", "move_panda_arm"}
    (goal,) = drafted["move_arm_to"]["action"]["message"]["request"]["goal_constraints"]
    del goal["joint_constraints"]["$pose"]["transport"]  # in this one, the Panda hits itself
    for name in ("move_arm_to", "move_hand_to", "open_gripper", "close_gripper", "grasp"):
        assert drafted[name]["action"] == shipped[name]["action"]
    ours, theirs = drafted["move_panda_arm"]["arguments"], shipped["move_joints"]["arguments"]
    assert list(ours.values()) == list(theirs.values())
    assert files[1]["moving_parts"]["arm"]["actions"].items() <= (
        files[0]["moving_parts"]["arm"]["actions"].items()
    )
    with Executor(tmp_path, text, namespace=rig.namespace) as executor:
        assert executor.call("move_arm_to", pose="ready").outcome is CallState.SUCCEEDED
        assert executor.call("move_arm_to", pose="transport").outcome is CallState.FAILED
        assert json.loads(executor.call("close_gripper").text)["holding"] is False


def test_a_blocked_arm_fails_although_moveit_and_the_controller_succeed(own_rig, tmp_path):
    rig = own_rig(arm={"disable_commands": True})
    with Executor(tmp_path, CONFIG / "capabilities.yaml", namespace=rig.namespace) as executor:
        joints = {f"joint{n}": rig.joints[f"panda_joint{n}"] for n in range(1, 8)}
        for result in (
            executor.call("move_hand_to", x=0.3, y=0.2, z=0.55),
            executor.call("move_joints", **joints | {"joint1": 0.5}, seconds=3),
        ):
            assert result.outcome is CallState.FAILED
            assert "the server reported success, but panda_joint" in result.text


def test_the_pilot_reaches_above_what_a_camera_has_located(own_rig, tmp_path):
    from support.depth_camera import DepthCamera

    rig = own_rig()
    seeing = yaml.safe_load((CONFIG / "seeing.yaml").read_text())
    seeing["include"] = str(CONFIG / "capabilities.yaml")
    seeing["capabilities"][0]["locate"] = {
        "image": "image",
        "depth": "metres",
        "camera_info": "camera_info",
    }
    (tmp_path / "seeing.yaml").write_text(yaml.safe_dump(seeing))
    with DepthCamera(rig.namespace) as camera:
        camera.mount("panda_link0", at=(2.6, 2.4, 0.3))  # the ball is then at 0.4, 0.1, 0.2
        rig.start_pilot(tmp_path / "seeing.yaml")
        looking = "locate", {"what": "ball", "u": DepthCamera.U, "v": DepthCamera.V}
        task = rig.send(looking, ("reach_for", {"what": "ball"}), ("close_gripper", {}))
        calls = rig.answer(task).result.calls
    assert {call.state for call in calls} == {calls[0].SUCCEEDED}, calls
    (move,) = (json.loads(call.arguments_json) for call in calls if call.name == "move_hand_to")
    started = {call.name: (call.started.sec, call.started.nanosec) for call in calls}
    ended = {call.name: (call.finished.sec, call.finished.nanosec) for call in calls}
    assert started["close_gripper"] >= ended["move_hand_to"]
    assert move == pytest.approx({"x": 0.4, "y": 0.1, "z": 0.4}, abs=0.02)
