"""When each goal of an action was sent.

rcl's action server throws that time away. So a second server listens on the action's `send_goal`
service. It gets a copy of each request, with its times, and never answers.
"""

from __future__ import annotations

import time
from typing import Any

from rclpy.node import Node

from robonix_pilot.core.tasks import Delivery
from robonix_pilot.ros.node import qos
from robonix_pilot.ros.node.stamped import delivery_of
from robonix_pilot.ros.support.spinner import NeverSpun

REMEMBERED = 1024
WAIT_FOR_COPY_S = 0.01  # DDS hands a request to one reader after the other
LOOK_EVERY_S = 0.0005


class GoalStamps:
    """Make it after the action server, so that no client finds this one alone."""

    def __init__(self, node: Node, action: Any, name: str) -> None:
        self._service = node.create_service(
            action.Impl.SendGoalService,
            f"{node.resolve_service_name(name)}/_action/send_goal",
            lambda _, response: response,
            qos_profile=qos.COMMANDS,
            callback_group=NeverSpun(),
        )
        self._deliveries: dict[bytes, Delivery] = {}

    def take(self, goal_id: bytes) -> Delivery:
        """On the spin thread. If the copy was lost on the way, the time of sending is unknown."""
        deadline = time.monotonic() + WAIT_FOR_COPY_S
        while goal_id not in self._deliveries:
            if not self._read_one():
                if time.monotonic() > deadline:
                    return delivery_of(0, 0)
                time.sleep(LOOK_EVERY_S)
        return self._deliveries.pop(goal_id)

    def _read_one(self) -> bool:
        with self._service.handle:
            kind = self._service.srv_type.Request
            request, header = self._service.handle.service_take_request(kind)
        if header is None:
            return False
        delivery = delivery_of(header.source_timestamp, header.received_timestamp)
        self._deliveries[bytes(request.goal_id.uuid)] = delivery
        if len(self._deliveries) > REMEMBERED:
            del self._deliveries[next(iter(self._deliveries))]
        return True
