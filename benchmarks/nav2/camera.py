"""The base's depth camera. It sees the room's walls, and a red bag.

As a program, this is a scripted detector that finds whatever is red.
"""

from __future__ import annotations

import array
import base64
import json
import sys
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from benchmarks.nav2 import room
from robonix_pilot.ros.support.tf_message import TFMessage

WIDTH, HEIGHT, FOCAL, EYE_M = 160, 120, 110.0, 0.4
BAG, BAG_M = (3.0, 1.0), 0.3


class DepthCamera:
    def __init__(self, node: Node) -> None:
        kinds = {"image_raw": Image, "depth": Image, "camera_info": CameraInfo}
        self._publishers = [
            node.create_publisher(kind, f"camera/{n}", 1) for n, kind in kinds.items()
        ]
        optical = TransformStamped(header=Header(frame_id="base_link"), child_frame_id="optical")
        optical.transform.translation.z = EYE_M
        optical.transform.rotation = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(TFMessage, "tf_static", latched).publish(
            TFMessage(transforms=[optical])
        )

    def publish(self, stamp: Any, x: float, y: float, yaw: float) -> None:
        if not any(publisher.get_subscription_count() for publisher in self._publishers):
            return
        left = (WIDTH / 2 - 0.5 - np.arange(WIDTH)) / FOCAL
        down = (np.arange(HEIGHT)[:, None] + 0.5 - HEIGHT / 2) / FOCAL
        depth = np.tile(room.ranges(x, y, yaw + np.arctan(left)) / np.hypot(1, left), (HEIGHT, 1))
        colour = np.full((HEIGHT, WIDTH, 3), 200, np.uint8)
        to_bag = complex(BAG[0] - x, BAG[1] - y) * np.exp(-1j * yaw)
        if (ahead := to_bag.real) > 0.2:
            bag = (
                (abs(left * ahead - to_bag.imag) < BAG_M / 2)
                & (abs(EYE_M - down * ahead - BAG_M / 2) < BAG_M / 2)
                & (depth > ahead)
            )
            depth[bag], colour[bag] = ahead, (220, 20, 20)
        k = [FOCAL, 0.0, WIDTH / 2 - 0.5, 0.0, FOCAL, HEIGHT / 2 - 0.5, 0.0, 0.0, 1.0]
        messages = (
            _image(colour, "rgb8"),
            _image(depth.astype("<f4"), "32FC1"),
            CameraInfo(width=WIDTH, height=HEIGHT, k=k),
        )
        for publisher, message in zip(self._publishers, messages, strict=True):
            message.header = Header(stamp=stamp, frame_id="optical")
            publisher.publish(message)


def _image(pixels: Any, encoding: str) -> Any:
    data = array.array("B", pixels.tobytes())
    return Image(width=WIDTH, height=HEIGHT, step=pixels.strides[0], encoding=encoding, data=data)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        seen = cv2.imdecode(np.frombuffer(base64.b64decode(request["jpeg"]), np.uint8), 1)
        u, v, wide, high = cv2.boundingRect((seen[..., 1] < 90).astype(np.uint8))
        box = [
            request["words"][0],
            0.9,
            u / WIDTH,
            v / HEIGHT,
            (u + wide) / WIDTH,
            (v + high) / HEIGHT,
        ]
        print(json.dumps({"boxes": [box] if wide else []}), flush=True)
