"""Tasks at 1,000 a second: `python -m benchmarks.rig.flood NAMESPACE`."""

from __future__ import annotations

import sys
import time
import uuid

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from robonix_pilot.msg import Task

BURST, PAUSE_S = 10, 0.01

if __name__ == "__main__":
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    tasks = Node("flood", namespace=sys.argv[1]).create_publisher(Task, "pilot/task", 100)
    while not tasks.get_subscription_count():
        time.sleep(PAUSE_S)
    print("ready", flush=True)
    while True:
        for _ in range(BURST):
            tasks.publish(Task(text="More.", task_id=uuid.uuid4().hex, session_id="flood"))
        time.sleep(PAUSE_S)
