"""A success far from the goal is a failure. Waypoints are tested on Nav2, which has their type."""

import asyncio
import json

import pytest

pytest.importorskip("robonix_pilot.msg")

from geometry_msgs.msg import PoseStamped, TransformStamped
from nav_msgs.msg import Path
from nav_msgs.srv import GetPlan

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.waits import Flag
from robonix_pilot.executor.motion.ending import Arrival
from robonix_pilot.executor.motion.part import USUAL_FRAMES, MovingPart
from robonix_pilot.executor.ros.link import open_link
from robonix_pilot.ros.support.tf_message import TFMessage
from robonix_pilot.settings import yaml_file
from support.executor import PATIENCE_S, Peer


def link(parent, child, x):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id, stamped.transform.translation.x = parent, x
    return stamped


def pose(x, frame):
    stamped = PoseStamped()
    stamped.header.frame_id, stamped.pose.position.x = frame, x
    return stamped


def goal(x, frame="map"):
    return GetPlan.Request(goal=pose(x, frame))


def test_a_success_is_judged_by_the_distance_to_the_goal():
    """The base stands at x 3 on the map, whose x 1 is the origin of the odometry."""

    async def judge_all(namespace):
        with open_link(["--ros-args", "-r", f"__ns:={namespace}"]) as ros:

            async def judged(message, described="{}"):
                part = MovingPart("base", yaml_file.parse(described, "base"), ros)
                await ros.transforms.lookup(USUAL_FRAMES, PATIENCE_S)
                arrival = Arrival(part, message)
                result = await arrival.judge(CallResult(CallState.SUCCEEDED, "done"), Flag())
                arrival.close()
                return result

            near = await judged(goal(3.4))
            assert json.loads(near.text)["metres_from_goal"] == 0.4
            far = await judged(goal(8.0))
            assert far.outcome is CallState.FAILED and "5 m from the goal" in far.text
            for message, described, outcome in [
                (goal(3.6), "{}", CallState.FAILED),
                (goal(3.6), "goal_tolerance: 1", CallState.SUCCEEDED),
                (goal(2.0, "odom"), "{}", CallState.SUCCEEDED),
                (goal(3.0, "/odom"), "{}", CallState.FAILED),
                (goal(2.0, "base_link"), "{}", CallState.FAILED),
                (Path(poses=[pose(0.0, "map"), pose(3.0, "map")]), "{}", CallState.SUCCEEDED),
                (Path(poses=[pose(3.0, "map"), pose(0.0, "map")]), "{}", CallState.FAILED),
            ]:
                assert (await judged(message, described)).outcome is outcome, message

    with Peer() as robot:
        publisher = robot.node.create_publisher(TFMessage, "tf", 10)
        tree = TFMessage(transforms=[link("map", "odom", 1.0), link("odom", "base_link", 2.0)])
        robot.node.create_timer(0.03, lambda: publisher.publish(tree))
        asyncio.run(judge_all(robot.namespace))
