"""Where a picture was taken from, in words for its label."""

from __future__ import annotations

import math
import re
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo

from robonix_pilot.core.images import ImageError
from robonix_pilot.ros.support.spinner import NeverSpun


class Viewpoint:
    """For one camera's thread. A camera with no `camera_info` costs nothing.

    Its subscriptions are never spun: the middleware keeps their recent messages, and they are
    read only when a picture is taken.
    """

    def __init__(
        self, node: Node, image_topic: str, tf_topics: tuple[str, str], frame: str
    ) -> None:
        self._node = node
        self._image_topic = image_topic
        self._info_topic = re.sub(r"[^/]+(/compressed\w*)?$", "camera_info", image_topic, count=1)
        self._tf_topics = tf_topics
        self._frame = frame
        self._group = NeverSpun()
        self._subscriptions: list[Any] = []
        self._info: bytes | None = None
        self._tf: Any = None

    def listen(self) -> None:
        if self._subscriptions or not self._frame:
            return
        if publishers := self._node.get_publishers_info_by_topic(self._info_topic):
            from robonix_pilot.ros.support.tf_buffer import QOS, STATIC_QOS, TfBuffer
            from robonix_pilot.ros.support.tf_message import TFMessage

            offered, self._tf = publishers[0].qos_profile, TfBuffer()
            qos = QoSProfile(
                depth=1, reliability=offered.reliability, durability=offered.durability
            )
            self._subscriptions = [
                self._node.create_subscription(
                    kind, topic, keep, qos, callback_group=self._group, raw=True
                )
                for kind, topic, keep, qos in (
                    (CameraInfo, self._info_topic, self._keep_info, qos),
                    (TFMessage, self._tf_topics[0], self._tf.add, QOS),
                    (TFMessage, self._tf_topics[1], self._tf.add_static, STATIC_QOS),
                )
            ]

    def describe(self, header: Any) -> tuple[str, bool]:
        """What is known of the picture with this header, and whether that is all."""
        if not self._subscriptions:
            return "", True
        from robonix_pilot.ros.support.optical_frame import optical_frame
        from robonix_pilot.ros.support.tf_buffer import TransformError, seconds
        from robonix_pilot.vision.camera_model import CameraModel, heading_deg, is_rectified

        for subscription in self._subscriptions:
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    subscription.callback(taken[0])
        if self._info is None:
            return "", False
        info = deserialize_message(self._info, CameraInfo)
        try:
            camera = CameraModel(info, rectified=is_rectified(self._image_topic))
        except ImageError:
            return "", True
        view = f", field of view {camera.field_of_view_deg:.0f} degrees"
        try:
            stamp = seconds(header.stamp)
            optical = optical_frame(self._tf, camera.frame, self._frame, stamp)
            pose = self._tf.at(self._frame, optical, stamp)
        except TransformError:
            return view, False
        x, y, pitch = pose[0, 3], pose[1, 3], math.degrees(math.asin(max(-1, min(1, -pose[2, 2]))))
        facing = f"facing {heading_deg(pose[:3, 2]):.0f} degrees"
        down = f" and {pitch:.0f} down" if abs(pitch) >= 5 else ""
        return f", taken at x {x:.2f}, y {y:.2f} in {self._frame}, {facing}{down}{view}", True

    def _keep_info(self, serialised: bytes) -> None:
        self._info = serialised
