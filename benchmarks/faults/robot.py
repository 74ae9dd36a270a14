"""The robot's process: the simulator's world and action server, with a log that outlives a kill."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from std_srvs.srv import Trigger

from benchmarks.faults.evidence import BEEP, Deed
from robonix_pilot.sim.flat import ROOMS
from robonix_pilot.sim.navigation import Navigation
from robonix_pilot.sim.sensors import Sensors
from robonix_pilot.sim.world import GoalEvent, SimulatedWorld
from robonix_pilot.srv import SimPick

TURNING_S = 1.5  # about what a drive spends on its turns


class LoggedWorld(SimulatedWorld):
    """It takes orders of the form TAG:SECONDS, and logs each deed before it answers."""

    def __init__(self, log: Path) -> None:
        super().__init__()
        self._file = log.open("a", buffering=1)
        self._tag, self._pace = "", 1.0

    def navigate(self, room: str) -> GoalEvent:
        self._tag, seconds = room.split(":")
        self.battery = 100.0
        farthest = max(ROOMS, key=lambda name: math.dist(self.position, ROOMS[name].stand))
        outcome = super().navigate(farthest)
        self._pace = (self.distance_remaining + TURNING_S) / float(seconds)
        return self._logged(self._tag, outcome)

    def advance(self, seconds: float) -> GoalEvent | None:
        outcome = super().advance(seconds * self._pace)
        return outcome and self._logged(self._tag, outcome)

    def halt(self, event: str, cause: str) -> GoalEvent:
        return self._logged(self._tag, super().halt(event, cause))

    def grip(self, request: Any, response: Any) -> Any:
        tag, seconds = request.object.split(":")
        self._logged(tag, GoalEvent("started", ""))
        time.sleep(float(seconds))
        response.success = self._logged(tag, GoalEvent("succeeded", "")).succeeded
        return response

    def status(self, _request: Any, _response: Any) -> Any:
        return Trigger.Response(success=True, message=self.describe_robot())

    def gauge(self, _request: Any, _response: Any) -> Any:
        return Trigger.Response(
            success=True, message="ok" if time.monotonic() % 11 > 0.3 else "low"
        )

    def beep(self, _request: Any, _response: Any) -> Any:
        return Trigger.Response(success=self._logged(BEEP, GoalEvent("succeeded", "")).succeeded)

    def _logged(self, tag: str, outcome: GoalEvent) -> GoalEvent:
        deed = Deed(time.monotonic(), tag, outcome.event)
        self._file.write(json.dumps(dataclasses.asdict(deed)) + "\n")
        return outcome


def main(log: Path) -> None:
    rclpy.init()
    node = rclpy.create_node("robot")
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    world = LoggedWorld(log)
    Navigation(node, world, speed=1.0)
    Sensors(node, world, speed=1.0)
    node.create_service(SimPick, "grip", world.grip)
    for service in (world.status, world.gauge, world.beep):
        node.create_service(Trigger, service.__name__, service)
    with contextlib.suppress(ExternalShutdownException):
        while rclpy.ok():
            try:
                executor.spin_once()
            except RuntimeError as error:  # rclpy cannot answer a client that has just died
                print(error, file=sys.stderr)
    node.destroy_node()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
