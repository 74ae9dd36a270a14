"""What the ROS graph says of a camera's topic: why it is no use to subscribe."""

from __future__ import annotations

from dataclasses import dataclass

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from robonix_pilot.ros.support.endpoints import type_name

KINDS = (Image, CompressedImage)
_TYPES = {type_name(kind) for kind in KINDS}


@dataclass(frozen=True)
class CameraProblem:
    cause: str  # for the model and the operator
    remedy: str  # for the operator


def find_problem(node: Node, topic: str, reliability: str) -> CameraProblem | None:
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        return CameraProblem(f"no publisher on {topic}", _where_to_look(node, topic))
    if _TYPES.isdisjoint(p.topic_type for p in publishers):
        return CameraProblem(
            f"wrong type: {topic} carries {publishers[0].topic_type}",
            "name an Image or CompressedImage topic in camera.topics",
        )
    offers = [p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers]
    if reliability == "reliable" and not any(offers):
        return CameraProblem(
            f"QoS mismatch: {topic} is best effort, and camera.reliability is reliable",
            "set camera.reliability to auto",
        )
    return None


def _where_to_look(node: Node, topic: str) -> str:
    others = sorted(
        name
        for name, kinds in node.get_topic_names_and_types()
        if name != topic and _TYPES.intersection(kinds) and not name.endswith("/view")
    )
    seen = f" (other picture topics: {', '.join(others[:5])})" if others else ""
    return f"start the camera's driver, or correct camera.topics{seen}"
