"""The evidence that a part stands still: its odometry, TF, or its joint states."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.executor.motion.rest import SILENT_AFTER_S, Axis, RestSensor
from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.executor.ros.joint_states import JointStates
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.ros.support.subscription import Received
from robonix_pilot.ros.support.tf_buffer import TransformError
from robonix_pilot.ros.support.tf_listener import TfListener
from robonix_pilot.settings.yaml_file import Node

TF_PERIOD_S = 0.04

_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # suits every publisher


class PoseSensor(RestSensor):
    """Goes by the odometry, and by TF for as long as the odometry has never been heard."""

    def __init__(
        self,
        ros: RosLink,
        odometry: Node | None,
        frames: Sequence[Frames],
        limits: tuple[float, float],
    ) -> None:
        """Of the `frames`, the first that TF has are used. `limits` are in m/s and rad/s."""
        self._odometry = ros.resolve(odometry) if odometry else ""
        super().__init__(self._odometry or "TF")
        self._ros = ros
        self._frames = frames
        self._max_speed, self._max_turn_rate = limits
        self._last_odometry = b""
        self._tf = _TfSampler(ros, frames, self._on_transform) if frames else None
        if odometry:
            topic = odometry.text().strip()
            ros.sensor_inbox.subscribe_timed(Odometry, topic, self._on_odometry, _QOS)

    def why_unheard(self) -> str:
        silent = self._odometry and f"nothing arrives on {self._odometry}"
        lacking = f"TF does not lead from {self._frames[0]}" if self._frames else ""
        return ", and ".join(filter(None, [silent, lacking]))

    def _on_odometry(self, serialised: bytes, source_time: float) -> None:
        if self._tf:
            self._tf.close()
            self._tf, self.topic = None, self._odometry
            self._samples.clear()
            self._axes.clear()
        self._last_odometry = serialised
        self._add(
            lambda: self._axes_of_odometry(deserialize_message(serialised, Odometry)), source_time
        )

    def _on_transform(self, pose: Pose, height: float) -> None:
        self.topic = "TF"
        self._add(lambda: self._axes_of(pose) | {"z": Axis(height, 0.0, self._max_speed)})

    async def _is_where_last_heard(self) -> bool:
        """Some bases, and Nav2's loopback simulator, publish no odometry while they stand."""
        if not self._last_odometry:
            return False
        last = deserialize_message(self._last_odometry, Odometry)
        frames = Frames(last.header.frame_id, last.child_frame_id)
        try:
            pose = await self._ros.transforms.lookup(frames, SILENT_AFTER_S, time.monotonic())
        except TransformError:
            return False
        then, now = self._axes_of_odometry(last), self._axes_of(pose)
        return frames.frame != frames.child and all(now[name].is_still(then[name]) for name in now)

    def _axes_of_odometry(self, message: Any) -> dict[str, Axis]:
        twist = message.twist.twist
        return self._axes_of(Pose.of(message), (twist.linear.x, twist.linear.y, twist.angular.z))

    def _axes_of(self, pose: Pose, speeds: Sequence[float] = (0.0, 0.0, 0.0)) -> dict[str, Axis]:
        return {
            "x": Axis(pose.x, speeds[0], self._max_speed),
            "y": Axis(pose.y, speeds[1], self._max_speed),
            "yaw": Axis(pose.yaw, speeds[2], self._max_turn_rate),
        }


class _TfSampler:
    """Tells the pose and its height whenever each link that leads to it has been renewed."""

    def __init__(
        self, ros: RosLink, frames: Sequence[Frames], tell: Callable[[Pose, float], None]
    ) -> None:
        self._frames = frames
        self._tell = tell
        self._looked = self._told = -math.inf
        self._listener = TfListener(ros.sensor_inbox, self._on_message)
        self._buffer = self._listener.buffer

    def close(self) -> None:
        self._listener.close()

    def _on_message(self) -> None:
        if time.monotonic() - self._looked < TF_PERIOD_S:
            return
        self._looked = time.monotonic()
        if not (frames := next(filter(self._is_measured, self._frames), None)):
            return
        try:
            matrix = self._buffer.latest(frames.frame, frames.child, newer_than=self._told)
        except TransformError:
            return
        self._told = time.monotonic()
        x, y, z = map(float, matrix[:3, 3])
        self._tell(Pose(x, y, math.atan2(matrix[1, 0], matrix[0, 0]), frames.frame), z)

    def _is_measured(self, frames: Frames) -> bool:
        """Static links alone would show rest whatever the part does."""
        try:
            return self._buffer.newest_stamp(frames.frame, frames.child) is not None
        except TransformError:
            return False


class JointSensor(RestSensor):
    def __init__(self, ros: RosLink, name: Node, joints: Collection[str], max_speed: float) -> None:
        super().__init__(ros.resolve(name), joints)
        self._joints = joints
        self._max_speed = max_speed
        self._with_position: set[str] = set()
        JointStates.of(ros, name).listeners.append(self._take)

    def positions(self) -> dict[str, float]:
        return {name: at for name, at in super().positions().items() if name in self._with_position}

    def _take(self, received: Received, source_time: float) -> None:
        self._add(lambda: self._read(received.message), source_time)

    def _read(self, message: Any) -> dict[str, Axis]:
        positions, speeds = (
            {name: v for name, v in zip(message.name, values, strict=False) if not math.isnan(v)}
            for values in (message.position, message.velocity)  # NaN and empty: not measured
        )
        self._with_position |= positions.keys()
        axes = {}
        for name in positions.keys() | speeds.keys():
            if name in self._joints or not self._joints:
                position = positions.get(name, 0.0)
                is_measured = position != 0  # some drivers fill in zeros for what they lack
                axes[name] = Axis(position, speeds.get(name, 0.0), self._max_speed, is_measured)
        return axes
