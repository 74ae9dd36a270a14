"""The client's side of the ROS action protocol.

rclpy's ActionClient can cancel only through the handle of an accepted goal. Speaking the
protocol's three services directly lets a goal be cancelled by its id alone: before it is
accepted, and after a crash.
"""

from __future__ import annotations

import asyncio
import time
import uuid
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message
from unique_identifier_msgs.msg import UUID

from robonix_pilot.executor.drivers.action.monitor import ENDED, ActionMonitor
from robonix_pilot.executor.ros.link import RosLink

RECOVERIES_PERIOD_S = 0.05

_CDR_HEADER_BYTES = 4


class ActionClient:
    def __init__(self, ros: RosLink, kind: Any, name: str) -> None:
        self.name = name
        self.monitor = ActionMonitor.of(ros, name)
        self.listeners: dict[bytes, Callable[[bytes], None]] = {}  # of feedback, by goal id
        self._ros = ros
        self._types = kind.Impl
        self._counts_recoveries = hasattr(kind.Feedback, "number_of_recoveries")
        self._recoveries = 0
        self._next_count = 0.0
        create = ros.inbox.client
        self._send = create(self._types.SendGoalService, f"{name}/_action/send_goal")
        self._result = create(self._types.GetResultService, f"{name}/_action/get_result")
        # Kept serialised until needed, because feedback may come at 100 Hz.
        feedback_topic = f"{name}/_action/feedback"
        ros.inbox.subscribe(self._types.FeedbackMessage, feedback_topic, self._on_feedback, 1)

    @classmethod
    def of(cls, ros: RosLink, kind: Any, name: str) -> ActionClient:
        """The one that all drivers share."""
        return ros.shared((kind, name), lambda: cls(ros, kind, name))

    def __str__(self) -> str:
        return f"the action server {self.name}"

    def new_goal_id(self) -> bytes:
        prefix = self._ros.goal_prefix
        return prefix + uuid.uuid4().bytes[len(prefix) :]

    def servers(self) -> frozenset[str]:
        """Who serves the action. Empty until a goal could also be cancelled and followed."""
        ready = self._send.service_is_ready() and self._result.service_is_ready()
        return self.monitor.servers() if ready and self.monitor.can_cancel() else frozenset()

    async def why_absent(self) -> str:
        service = f"{self.name}/_action/send_goal"
        return await self._ros.graph.why_absent(str(self), service, self._types.SendGoalService)

    async def why_inactive(self) -> str:
        """Empty unless the server's node has a lifecycle, and is not active."""
        return await self._ros.graph.inactive(self.monitor.nodes())

    def send(self, goal_id: bytes, goal: Any) -> asyncio.Future[Any]:
        request = self._types.SendGoalService.Request(goal_id=UUID(uuid=list(goal_id)), goal=goal)
        return self._ros.inbox.ask(self._send, request)

    def result(self, goal_id: bytes) -> asyncio.Future[Any]:
        request = self._types.GetResultService.Request(goal_id=UUID(uuid=list(goal_id)))
        return self._ros.inbox.ask(self._result, request)

    def feedback(self, serialised: bytes) -> Any:
        return deserialize_message(serialised, self._types.FeedbackMessage).feedback

    def has_rival(self, goal_id: bytes) -> bool:
        """Whether the server took another client's goal after this one."""
        listed = self.monitor.goals()
        if goal_id not in listed:
            return False
        ours = listed[goal_id].stamp
        return any(
            # Stamps are equal while a simulated clock stands still.
            other.stamp > ours or (other.stamp == ours and other.status not in ENDED)
            for other in listed.values()
            if not other.id.startswith(self._ros.goal_prefix)
        )

    def _on_feedback(self, serialised: bytes) -> None:
        goal_id = serialised[_CDR_HEADER_BYTES : _CDR_HEADER_BYTES + 16]
        if listener := self.listeners.get(goal_id):
            listener(serialised)
        if self._counts_recoveries and time.monotonic() >= self._next_count:
            self._next_count = time.monotonic() + RECOVERIES_PERIOD_S
            count = self.feedback(serialised).number_of_recoveries
            if count > self._recoveries:
                self.monitor.recovery_began = time.monotonic()
            self._recoveries = count
