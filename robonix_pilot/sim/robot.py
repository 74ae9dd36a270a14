"""Puts the world on ROS: the robot's services, and the one that tells the true state."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from robonix_pilot.sim import STATE_SERVICE, scenery
from robonix_pilot.sim.navigation import Navigation
from robonix_pilot.sim.sensors import Sensors
from robonix_pilot.sim.world import GoalEvent, SimulatedWorld, check_state
from robonix_pilot.srv import SimPick, SimState


class Robot:
    """Needs a single-threaded executor: nothing here takes a lock."""

    def __init__(self, node: Node, speed: float) -> None:
        self._world = world = SimulatedWorld()
        self._navigation = Navigation(node, world, speed)
        self._sensors = Sensors(node, world, speed)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(OccupancyGrid, "map", latched).publish(scenery.occupancy_grid())
        self._objects = node.create_publisher(MarkerArray, "objects", latched)
        self._show_objects()
        node.create_service(SimPick, "pick", self._pick)
        node.create_service(Trigger, "place", self._place)
        node.create_service(Trigger, "get_status", _telling(world.describe_robot))
        node.create_service(Trigger, "find_objects", _telling(world.describe_objects))
        node.create_service(Trigger, "get_scene", _telling(world.describe_scene))
        node.create_service(SimState, STATE_SERVICE, self._state)

    def _pick(self, request: Any, response: Any) -> Any:
        return self._handled(self._world.pick(request.object), response)

    def _place(self, _: Any, response: Any) -> Any:
        return self._handled(self._world.place(), response)

    def _handled(self, outcome: GoalEvent, response: Any) -> Any:
        self._show_objects()
        response.success, response.message = outcome.succeeded, outcome.message
        return response

    def _state(self, request: Any, response: Any) -> Any:
        if request.reset_json:
            try:
                given = json.loads(request.reset_json)
                check_state(given)
            except (ValueError, RecursionError) as error:
                response.message = f"cannot reset the world: {error}"
                return response
            self._navigation.controller.halt("failed", "The world was reset.")
            self._navigation.controller.resume_soon()
            self._world.reset(given)
            self._show_objects()
        response.success, response.state_json = True, json.dumps(self._world.snapshot())
        return response

    def _show_objects(self) -> None:
        self._objects.publish(scenery.markers(self._world))


def _telling(describe: Callable[[], str]) -> Callable[[Any, Any], Any]:
    return lambda _, __: Trigger.Response(success=True, message=describe())
