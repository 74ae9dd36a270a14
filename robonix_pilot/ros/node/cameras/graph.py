"""What the ROS graph says of a camera's topic: how to subscribe, or why that is no use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


@dataclass(frozen=True)
class CameraTopic:
    message_type: Any
    reliable: bool

    @property
    def qos(self) -> QoSProfile:
        """Volatile whatever the publisher is: a latched frame would arrive looking new."""
        policy = ReliabilityPolicy.RELIABLE if self.reliable else ReliabilityPolicy.BEST_EFFORT
        return QoSProfile(depth=1, reliability=policy)


@dataclass(frozen=True)
class CameraProblem:
    cause: str  # for the model and the operator
    remedy: str  # for the operator


def find_source(node: Node, topic: str, reliability: str) -> CameraTopic | CameraProblem:
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        return CameraProblem(f"no publisher on {topic}", _where_to_look(node, topic))
    kind = next((p.topic_type for p in publishers if p.topic_type in _TYPES), None)
    if kind is None:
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
    # Best effort loses large frames, and a reliable reader never matches a best-effort writer.
    return CameraTopic(
        _TYPES[kind], all(offers) if reliability == "auto" else reliability == "reliable"
    )


def _where_to_look(node: Node, topic: str) -> str:
    others = sorted(
        name
        for name, kinds in node.get_topic_names_and_types()
        if name != topic and _TYPES.keys() & kinds and not name.endswith("/view")
    )
    seen = f" (other picture topics: {', '.join(others[:5])})" if others else ""
    return f"start the camera's driver, or correct camera.topics{seen}"
