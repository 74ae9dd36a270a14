"""What an arm's entries need, without MoveIt. test/arm has the real thing."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("robonix_pilot.msg")

from geometry_msgs.msg import PoseStamped

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.arguments import Arguments
from robonix_pilot.executor.driver import DriverConfig
from robonix_pilot.executor.driver_keys import GripKeys
from robonix_pilot.executor.drivers.action.arms import Grip, missed_joints
from robonix_pilot.executor.messages.template import Template
from robonix_pilot.executor.outcomes import succeeded
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.yaml_file import parse


class JointTrajectory(SimpleNamespace):
    pass


def template(message, arguments="side: {type: string, enum: [left, right]}\nup: {type: number}"):
    node = parse(message, "file")
    entry = DriverConfig(node, Arguments(parse(arguments, "file"), places=None))
    return Template(PoseStamped, node, entry, now=None)


def test_an_argument_picks_the_value_of_a_field():
    made = template("pose: {position: {$side: {left: {y: 1, z: $up}, right: {y: -1}}}}")
    left, right = (made.build({"side": side, "up": 2}).pose.position for side in ("left", "right"))
    assert (left.y, left.z, right.y, right.z) == (1, 2, -1, 0)
    turned = template("pose: {orientation: {yaw: {$side: {left: 1, right: -1}}}}")
    assert turned.build({"side": "right"}).pose.orientation.z == pytest.approx(math.sin(-0.5))


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ("{$side: {left: {y: 1}}}", "no value for 'right'"),
        ("{$side: {left: {y: 1}, right: {why: 1}}}", "why"),
        ("{$side: {left: {}, right: {}}, x: 1}", "no other key"),
        ("{$up: {left: {}}}", "with an enum"),
        ("{$sied: {left: {}}}", "with an enum"),
        ("{$side: 3}", "key: value"),
    ],
)
def test_a_choice_that_could_fail_in_a_call_stops_the_start(position, cause):
    with pytest.raises(ConfigError, match=cause):
        template(f"pose: {{position: {position}}}")


def test_angles_turn_about_the_fixed_axes_x_y_and_z():
    made = template(f"pose: {{orientation: {{roll: {math.pi / 2}, pitch: $up, yaw: {math.pi}}}}}")
    q = made.build({"up": math.pi / 2}).pose.orientation
    axis = np.array([q.x, q.y, q.z])
    turned = [v + 2 * np.cross(axis, np.cross(axis, v) + q.w * v) for v in np.eye(3)]
    assert np.allclose(turned, [[0, 0, -1], [-1, 0, 0], [0, 1, 0]])


def test_joints_that_are_not_at_the_end_of_the_trajectory_are_named():
    points = [SimpleNamespace(positions=at) for at in ([0, 0, 0], [1, math.pi, 2])]
    path = JointTrajectory(joint_names=["lift", "wrist", "other"], points=points)
    direct = SimpleNamespace(trajectory=path)
    planned = SimpleNamespace(planned_trajectory=SimpleNamespace(joint_trajectory=path))
    blocked = {"lift": 0.6, "wrist": -math.pi}
    for goal, reply in ((direct, None), (None, planned)):
        assert missed_joints(goal, reply, blocked, 0.05).startswith("lift is 0.4 from its goal (")
        assert not missed_joints(goal, reply, blocked | {"lift": 0.99}, 0.05)
    only_a_plan = SimpleNamespace(planning_options=SimpleNamespace(plan_only=True))
    assert not missed_joints(only_a_plan, planned, blocked, 0.05)


@pytest.mark.parametrize(("opened", "closed"), [(0.04, 0), (0, 0.8)])
@pytest.mark.parametrize(
    ("asked", "ended", "must_hold", "words"),
    [
        (0, 0.5, True, '"holding": true'),
        (0, 0.1, False, '"holding": true'),
        (0, 0.01, False, '"holding": false'),
        (-0.5, 0, False, '"holding": false'),
        (0.5, 0.5, False, '"holding": false'),
        (1, 1.2, False, '"holding": false'),
        (0, 0.01, True, "holds nothing"),
        (0, 1, False, "did not close"),
        (1, 0.5, False, "did not open"),
        (0, math.nan, False, "not known"),
    ],
)
def test_a_grip_is_judged_by_where_the_fingers_rest(opened, closed, asked, ended, must_hold, words):
    """`asked` and `ended` go from 0 for closed to 1 for open."""
    text = f"{{joint: f, open: {opened}, closed: {closed}, must_hold: {must_hold}}}"
    goal, at = (float(closed + share * (opened - closed)) for share in (asked, ended))
    for position in (goal, [goal]):  # of GripperCommand, and of ParallelGripperCommand
        sent = SimpleNamespace(command=SimpleNamespace(position=position))
        result = Grip(GripKeys(parse(text, "file"))).judge(sent, succeeded("done"), {"f": at})
        assert words in result.text
        assert (result.outcome is CallState.SUCCEEDED) == ("holding" in words)
