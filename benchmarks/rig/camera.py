"""A camera of 1280x720 `rgb8` at 30 Hz: `python -m benchmarks.rig.camera NAMESPACE`."""

from __future__ import annotations

import array
import sys

import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

WIDTH, HEIGHT, RATE_HZ = 1280, 720, 30


def main(namespace: str) -> None:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node("camera", namespace=namespace)
    publisher = node.create_publisher(Image, "image", 2)
    pixels = np.indices((HEIGHT, WIDTH, 3)).sum(axis=0).astype(np.uint8)
    frame = Image(height=HEIGHT, width=WIDTH, encoding="rgb8", step=3 * WIDTH)
    frame.data = array.array("B", pixels.tobytes())

    def publish() -> None:
        frame.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(frame)

    node.create_timer(1 / RATE_HZ, publish)
    print("ready", flush=True)
    rclpy.spin(node)


if __name__ == "__main__":
    main(sys.argv[1])
