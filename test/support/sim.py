"""What the tests of the simulator and the cameras share."""

import threading
import time
import uuid
from contextlib import contextmanager


def unique_namespace():
    return f"/test_{uuid.uuid4().hex[:8]}"


@contextmanager
def spun_node(namespace, name="probe", arguments=()):
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.node import Node

    from robonix_pilot.ros.support.context import ros_context

    with ros_context(arguments) as context:
        node = Node(name, namespace=namespace, context=context)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)
        done = threading.Event()

        def spin():
            while not done.is_set():
                executor.spin_once(0.1)

        thread = threading.Thread(target=spin, daemon=True)
        thread.start()
        try:
            yield node
        finally:
            done.set()
            thread.join(10)
            node.destroy_node()


def eventually(condition, timeout_s=30):
    """For what has no event, such as a change of the ROS graph."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def result_of(future, timeout_s=30):
    eventually(future.done, timeout_s)
    return future.result()


def colour_of(image):
    """Name the colour in the middle of a JPEG."""
    import cv2
    import numpy as np

    pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
    middle = pixels[image.height // 2, image.width // 2]
    name = ("blue", "green", "red")[middle.argmax()]
    return name if middle.max() > 170 and sorted(middle)[1] < 90 else str(middle)
