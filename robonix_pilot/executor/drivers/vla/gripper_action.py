"""A gripper that takes goals, as ros2_control's does. It gets one only when its target changes."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from robonix_pilot.core.waits import first_of
from robonix_pilot.executor.drivers.action.client import ActionClient
from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.messages.fields import load_interface
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.executor.vla_keys import GripperKeys

ANSWER_S = 2.0


class GripperAction:
    """No goal is cancelled, since the gripper would then lose its force."""

    def __init__(self, given: GripperKeys, ros: RosLink) -> None:
        """Raises ConfigError."""
        assert given.name and given.type
        self._kind = load_interface(given.type, "action")
        if self._kind.__name__ != "GripperCommand":
            raise given.type.error("a gripper's action must be control_msgs/action/GripperCommand")
        if given.switch is None or given.max_effort is None:
            raise given.node.error("a gripper that takes goals needs switch and max_effort")
        self._max_effort = given.max_effort
        self._client = ActionClient.of(ros, self._kind, ros.resolve(given.name))
        self._asked: dict[asyncio.Future[Any], float] = {}  # when each unread answer was asked for

    def why_unheard(self) -> str:
        return "" if self._client.servers() else f"{self._client} is not running"

    def send(self, position: float) -> None:
        goal = self._kind.Goal()
        goal.command.position, goal.command.max_effort = position, self._max_effort
        self._asked[self._client.send(self._client.new_goal_id(), goal)] = time.monotonic()

    def check(self) -> None:
        """Raises FaultError."""
        for answer, asked in list(self._asked.items()):
            if answer.done():
                del self._asked[answer]
                if not answer.result().accepted:
                    raise FaultError(f"{self._client} rejected a goal")
            elif time.monotonic() - asked > ANSWER_S:
                raise FaultError(f"{self._client} does not answer")

    async def why_undelivered(self) -> str:
        """At the end of a call. A goal that is still on its way could move the gripper later."""
        asked, self._asked = self._asked, {}
        for answer, since in asked.items():
            await first_of(answer, timeout=since + ANSWER_S - time.monotonic())
        unanswered = [answer for answer in asked if answer.cancel()]
        return f"{self._client} has not answered a goal, and may yet move" if unanswered else ""
