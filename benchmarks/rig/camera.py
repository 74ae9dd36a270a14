"""A camera of `rgb8` at 30 Hz: `python -m benchmarks.rig.camera NAMESPACE [WIDTH HEIGHT]`."""

from __future__ import annotations

import array
import os
import sys

import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image

RATE_HZ = 30


def main(namespace: str, width: int = 1280, height: int = 720) -> None:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node("camera", namespace=namespace)
    publisher, infos = (
        node.create_publisher(Image, "image", 2),
        node.create_publisher(CameraInfo, "info", 1),
    )
    pixels = np.indices((height, width, 3), np.uint16).sum(axis=0).astype(np.uint8)
    frame = Image(height=height, width=width, encoding="rgb8", step=3 * width)
    frame.data, frame.header.frame_id = (
        array.array("B", pixels.tobytes()),
        "map",
    )  # so it needs no TF
    k = [float(part) for part in (width, 0, width / 2, 0, width, height / 2, 0, 0, 1)]

    def publish() -> None:
        frame.header.stamp = node.get_clock().now().to_msg()
        frame.data[: 8 * frame.step] = array.array("B", os.urandom(24) * width)  # no two alike
        publisher.publish(frame)
        infos.publish(CameraInfo(header=frame.header, width=width, height=height, k=k))

    node.create_timer(1 / RATE_HZ, publish)
    print("ready", flush=True)
    rclpy.spin(node)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
