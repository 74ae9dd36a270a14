"""Drafts for arms that differ from the Panda, which test/arm has on real MoveIt."""

import pytest
import yaml

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.drafting.draft import draft
from robonix_pilot.drafting.survey import MOVE_GROUP, TRAJECTORY, GraphTypes
from support.commands import ROOT

PARALLEL = "control_msgs/action/ParallelGripperCommand"
LINKS = (
    ("lift", "prismatic", "base", "torso"),
    ("l1", "revolute", "torso", "l_upper"),
    ("l2", "continuous", "l_upper", "l_wrist"),
    ("l_flange", "fixed", "l_wrist", "l_tool"),
    ("knuckle", "revolute", "l_tool", "finger"),
    ("r1", "revolute", "torso", "r_wrist"),
    ("pan", "revolute", "torso", "head"),
)
JOINT = """<joint name="{}" type="{}"><parent link="{}"/><child link="{}"/>
<origin xyz="0 0.3 0.4"/><limit lower="-1" upper="0.8" effort="5"/></joint>"""
URDF = f"<robot>{''.join(JOINT.format(*joint) for joint in LINKS)}</robot>"
SRDF = """<robot>
<group name="left"><chain base_link="base" tip_link="l_tool"/></group>
<group name="right"><joint name="r1"/></group>
<group name="both"><group name="left"/><group name="right"/></group>
<group name="hand"><link name="finger"/></group>
<end_effector group="hand" name="hand" parent_link="l_tool"/>
<group_state group="left" name="on"><joint name="l1" value="0.5"/></group_state>
<group_state group="hand" name="Open"><joint name="knuckle" value="0"/></group_state>
<group_state group="hand" name="hand_closed"><joint name="knuckle" value="0.8"/></group_state>
</robot>"""
JOINTS = {"lift/go": ["lift"], "left/go": ["l1", "l2"], "right/go": ["r1"], "head/go": ["pan"]}


def drafted(urdf=URDF, srdf=SRDF):
    topics = {"joint_states": "JointState", "image": "Image", "depth": "Image", "camera_info": "x"}
    graph = GraphTypes(
        actions=dict.fromkeys(JOINTS, TRAJECTORY) | {"move": MOVE_GROUP, "hand/cmd": PARALLEL},
        published={name: f"sensor_msgs/msg/{kind}" for name, kind in topics.items()}
        | {"tf": "tf2_msgs/msg/TFMessage"},
        joints=JOINTS | {"hand/cmd": ["knuckle"]},
        urdf=urdf,
        srdf=srdf,
    )
    text = draft(graph, ROOT / "config")
    file = yaml.safe_load(text)
    return {one["name"]: one for one in file["capabilities"]}, file["moving_parts"], text


def test_each_group_gets_its_own_entries_and_all_share_one_part():
    entries, parts, _ = drafted()
    assert parts["arm"]["actions"] == {"move": ["left/go", "lift/go", "right/go"]}
    assert parts["arm"]["joints"] == ["l1", "l2", "lift", "r1"]
    assert (entries["move_left"]["moves"], entries["move_head"]["moves"]) == ("arm", "head")
    assert entries["move_left_to"]["arguments"]["pose"]["enum"] == ["on"]
    assert not entries.keys() & {"move_right_to", "move_both_hand_to", "move_hand_hand_to"}
    hand = entries["move_left_hand_to"]
    (goal,) = hand["action"]["message"]["request"]["goal_constraints"]
    assert {(one["header"]["frame_id"], one["link_name"]) for (one,) in goal.values()} == {
        ("base", "l_tool")
    }
    assert hand["needs_approval"] and hand["arguments"]["z"]["maximum"] == 3
    assert entries["move_left"]["arguments"]["l1"]["maximum"] == 0.8
    assert "maximum" not in entries["move_left"]["arguments"]["l2"]
    assert entries["reach_with_right"]["reach"]["move"] == "move_right_hand_to"
    assert entries["locate"]["locate"]["frame"] == "base"


def test_a_parallel_gripper_closes_the_way_that_the_srdf_says():
    grasp = drafted()[0]["grasp"]["action"]
    assert grasp["message"] == {"command": {"name": ["knuckle"], "position": [0.8]}}
    assert grasp["grip"] == {"joint": "knuckle", "open": 0, "closed": 0.8, "must_hold": True}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"srdf": ""}, "no arm was found"),
        ({"srdf": SRDF[:-3]}, "robot_description_semantic cannot be read"),
        ({"srdf": SRDF.replace("0.5", "nan")}, "'nan' is not a finite number"),
        ({"urdf": URDF.replace("0.8", "${pi}"), "srdf": ""}, "robot_description cannot be read"),
    ],
)
def test_without_a_description_nothing_is_guessed(texts, cause):
    entries, _, text = drafted(**texts)
    assert cause in " ".join(text.replace("#", "").split())
    assert all(one["needs_approval"] for one in entries.values() if "action" in one)
