"""A controller's topic, and the message that carries numbers to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.messages.fields import Field, load_interface
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.settings.yaml_file import Node

ARRAY, NUMBER = "std_msgs/Float64MultiArray", "std_msgs/Float64"
JOINT_STATE, TRAJECTORY = "sensor_msgs/JointState", "trajectory_msgs/JointTrajectory"
POSITIONS = (ARRAY, TRAJECTORY, JOINT_STATE)
TWISTS = ("geometry_msgs/Twist", "geometry_msgs/TwistStamped")


class Outlet:
    def __init__(
        self, name: Node, type_: Node, allowed: Sequence[str], period_s: float, ros: RosLink
    ) -> None:
        """Raises ConfigError."""
        self._kind = load_interface(type_, "msg")
        self._field = Field.of_message(self._kind)
        if self._field.name not in allowed:
            raise type_.error(f"type must be one of {', '.join(allowed)}")
        self.is_twist = self._field.name in TWISTS
        self.topic = ros.resolve(name)
        self.publisher = ros.publisher(name, self._kind)
        self._period_s = period_s
        self._ros = ros

    def why_unheard(self) -> str:
        return self.publisher.why_unheard()

    def check(self) -> None:
        """Raises FaultError."""
        if not self.publisher.is_heard():
            raise FaultError(f"nothing subscribes to {self.topic} any more")

    def send_positions(self, joints: Sequence[str], values: Sequence[float]) -> None:
        message, kind = self._kind(), self._field.name
        if kind == TRAJECTORY:  # with no stamp, it begins when it arrives
            message.joint_names, message.points = list(joints), [self._point(values)]
        elif kind == JOINT_STATE:
            message.header.stamp = self._ros.now()
            message.name, message.position = list(joints), list(values)
        else:
            message.data = values[0] if kind == NUMBER else list(values)
        self.publisher.publish(message)

    def send_twist(self, frame: str, speeds: Sequence[float]) -> None:
        message = twist = self._kind()
        if hasattr(message, "header"):
            message.header.frame_id, message.header.stamp = frame, self._ros.now()
            twist = message.twist
        linear, angular = twist.linear, twist.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = speeds
        self.publisher.publish(message)

    def _point(self, values: Sequence[float]) -> Any:
        item = self._field.fields["points"].item
        assert item
        point = item.message(positions=list(values))
        due = point.time_from_start
        due.sec, due.nanosec = divmod(round(self._period_s * 1e9), 10**9)
        return point
