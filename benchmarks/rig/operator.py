"""The benchmark's own ROS node."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from benchmarks.rig.child import PATIENCE_S


class Operator:
    def __init__(self, namespace: str) -> None:
        self._context = Context()
        self._context.init([])
        self.node = Node("operator", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._changed = threading.Condition()
        self._spinning = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def wait(self, happened: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        with self._changed:
            while not happened():
                if time.monotonic() > deadline:
                    raise RuntimeError(f"waited in vain for {what}")
                self._changed.wait(0.05)  # discovery has no callback

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        """Run it on the spin thread, where no callback can overtake it."""
        self._executor.create_task(function, *arguments)

    def close(self) -> None:
        self._spinning = False
        self.post(lambda: None)
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def _spin(self) -> None:
        while self._spinning:
            self._executor.spin_once()
            with self._changed:
                self._changed.notify_all()
