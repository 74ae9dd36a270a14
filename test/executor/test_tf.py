"""The `tf` driver. On the ROS wheels this runs with no tf2; where tf2 is, it checks our answers."""

import json
import math
import random

import pytest

pytest.importorskip("robonix_pilot.msg")

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.pose import yaw_of
from robonix_pilot.ros.support.tf_message import TFMessage
from support.executor import Executor, Peer, until

CAPABILITIES = """
capabilities:
  - {name: base, description: x, tf: {frame: map, child: base_link}}
  - {name: dock, description: x, tf: {frame: /camera, child: dock}}
  - {name: tool, description: x, tf: {frame: arm_3, child: leg_3}}
  - {name: ghost, description: x, tf: {frame: map, child: ghost}}
  - {name: island, description: x, tf: {frame: map, child: boat}}
  - {name: remember, description: x, remember: {tf: {frame: map, child: base_link}}}
"""


def link(parent, child, x=0.0, y=0.0, yaw_deg=0.0):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id = parent
    move, turn = stamped.transform.translation, stamped.transform.rotation
    move.x, move.y = float(x), float(y)
    turn.z, turn.w = math.sin(math.radians(yaw_deg) / 2), math.cos(math.radians(yaw_deg) / 2)
    return stamped


def limbs():
    """Two chains of seeded links that turn about every axis."""
    chance = random.Random(1)
    for limb in ("arm", "leg"):
        for parent, child in zip(("base_link", f"{limb}_1", f"{limb}_2"), "123", strict=True):
            stamped, q = link(parent, f"{limb}_{child}"), [chance.gauss(0, 1) for _ in range(4)]
            move, turn = stamped.transform.translation, stamped.transform.rotation
            move.x, move.y, move.z = (chance.uniform(-1, 1) for _ in range(3))
            turn.x, turn.y, turn.z, turn.w = (part / math.hypot(*q) for part in q)
            yield stamped


class Robot(Peer):
    def __init__(self):
        super().__init__()
        self.odometry = link("odom", "base_link", 1, 0, 90)
        self.publisher = self.node.create_publisher(TFMessage, "tf", 10)
        self._repeat(0.02, lambda: [self.odometry] if self.odometry else [])
        self._repeat(0.5, lambda: [link("map", "odom", 2, 3, 90), link("sea", "boat")])
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        for links in ([link("base_link", "camera", 0.5)], [link("/map", "dock", 2, 2), *limbs()]):
            self.node.create_publisher(TFMessage, "tf_static", latched).publish(
                TFMessage(transforms=links)
            )

    def _repeat(self, period_s, links):
        self.node.create_timer(
            period_s, lambda: self.publisher.publish(TFMessage(transforms=links()))
        )


@pytest.fixture(scope="module")
def robot():
    with Robot() as robot:
        yield robot


@pytest.fixture(scope="module")
def executor(robot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tf")
    with Executor(folder, CAPABILITIES, namespace=robot.namespace) as executor:
        yield executor


def test_the_topic_has_the_type_that_tf2_uses(robot):
    (publisher,) = until(lambda: robot.node.get_publishers_info_by_topic("tf"))
    assert publisher.topic_type == "tf2_msgs/msg/TFMessage"


def test_it_follows_the_tree_up_and_down_and_listens_only_meanwhile(executor, robot):
    assert robot.publisher.get_subscription_count() == 0
    here = {"x": 2, "y": 4, "yaw_deg": 180, "frame": "map"}
    assert json.loads(executor.call("base").text) == here
    dock = json.loads(executor.call("dock").text)
    assert (dock["x"], dock["y"], abs(dock["yaw_deg"]), dock["frame"]) == (-0.5, 2, 180, "camera")
    assert "at x 2, y 4 in map" in executor.call("remember", name="here").text
    until(lambda: robot.publisher.get_subscription_count() == 0)


def test_it_agrees_with_tf2(executor):
    tf2_ros = pytest.importorskip("tf2_ros", reason="tf2 is not installed")
    buffer = tf2_ros.Buffer()
    for stamped in limbs():
        buffer.set_transform_static(stamped, "test")
    true = buffer.lookup_transform("arm_3", "leg_3", tf2_ros.Time()).transform
    told = json.loads(executor.call("tool").text)
    assert (told["x"], told["y"]) == pytest.approx(
        (true.translation.x, true.translation.y), abs=1e-3
    )
    assert told["yaw_deg"] == pytest.approx(math.degrees(yaw_of(true.rotation)), abs=0.1)


def test_what_is_missing_or_stale_is_named_and_never_guessed(executor, robot):
    assert executor.call("base").outcome is CallState.SUCCEEDED
    robot.odometry, kept = None, robot.odometry
    try:
        until(lambda: robot.publisher.get_subscription_count() == 0)
        runs = [executor.start(name) for name in ("ghost", "island", "base")]
        ghost, island, base = (run.result() for run in runs)
    finally:
        robot.odometry = kept
    assert {ghost.outcome, island.outcome, base.outcome} == {CallState.FAILED}
    assert "TF has no frame 'ghost'" in ghost.text
    assert "does not connect 'map' to 'boat'" in island.text
    assert "no fresh transform leads on from 'base_link'" in base.text
