"""A robot that only tells the time: `python -m benchmarks.rig.robot NAMESPACE...`.

Each namespace gets the action `drive` and the service `trigger`. A drive to `far` goes on until
it is cancelled, and prints `driving NAMESPACE` and `cancelled NAMESPACE TIME`.
"""

from __future__ import annotations

import sys
import time
from typing import Any

import rclpy
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from benchmarks.rig import tools
from robonix_pilot.action import SimNavigate

FAR = "far"


class Base:
    def __init__(self, node: Node, namespace: str) -> None:
        self._namespace = namespace
        node.create_service(Trigger, f"{namespace}/trigger", self._trigger)
        ActionServer(
            node,
            SimNavigate,
            f"{namespace}/drive",
            self._finish,
            handle_accepted_callback=self._start,
            cancel_callback=self._cancel,
            result_timeout=1,
        )

    def _trigger(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = True, tools.result(time.monotonic())
        return response

    def _start(self, goal: Any) -> None:
        if goal.request.room == FAR:
            print("driving", self._namespace, flush=True)
        else:
            goal.execute()

    def _cancel(self, goal: Any) -> CancelResponse:
        print("cancelled", self._namespace, time.monotonic(), flush=True)
        goal.execute()
        return CancelResponse.ACCEPT

    def _finish(self, goal: Any) -> SimNavigate.Result:
        result = SimNavigate.Result(message=tools.result(time.monotonic()))
        if goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.succeed()
        return result


if __name__ == "__main__":
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    robot = Node("robot", namespace=sys.argv[1])
    bases = [Base(robot, namespace) for namespace in sys.argv[1:]]
    print("ready", flush=True)
    rclpy.spin(robot)
