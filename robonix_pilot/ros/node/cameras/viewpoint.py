"""Where a picture was taken from, in words for its label."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from robonix_pilot.core.images import ImageError
from robonix_pilot.ros.support.reader import Reader
from robonix_pilot.ros.support.subscription import Subscription

if TYPE_CHECKING:
    from robonix_pilot.ros.support.tf_buffer import TfBuffer


class Viewpoint:
    """For one camera's thread. It reads only when a picture is taken.

    A camera with no `camera_info` costs nothing.
    """

    def __init__(
        self, node: Node, image_topic: str, tf_topics: tuple[str, str], frame: str
    ) -> None:
        self._image_topic = image_topic
        self._tf_topics = tf_topics
        self._frame = frame
        self._reader = Reader(node)
        info_topic = re.sub(r"[^/]+(/compressed\w*)?$", "camera_info", image_topic, count=1)
        self._info = Subscription(self._reader, info_topic, [CameraInfo], latched=True)
        self._tf: TfBuffer | None = None

    def listen(self) -> None:
        if self._frame and self._tf is None and self._info.follow():
            from robonix_pilot.ros.support.tf_listener import TfListener

            self._tf = TfListener(self._reader, topics=self._tf_topics).buffer

    def describe(self, header: Any) -> tuple[str, bool]:
        """What is known of the picture with this header, and whether that is all."""
        if self._tf is None:
            return "", True
        from robonix_pilot.ros.support.optical_frame import optical_frame
        from robonix_pilot.ros.support.tf_buffer import TransformError, seconds
        from robonix_pilot.vision.camera_model import CameraModel, heading_deg, is_rectified

        self._reader.poll()
        if not self._info.recent:
            return "", False
        info = self._info.recent[-1].message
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
