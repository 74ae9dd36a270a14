"""The client's side of the ROS action protocol.

rclpy's ActionClient can cancel only through the handle of an accepted goal. Speaking the
protocol's three services directly lets a goal be cancelled by its id alone: before it is
accepted, and after a crash.
"""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.serialization import deserialize_message
from unique_identifier_msgs.msg import UUID

from robonix_pilot.executor.ros.link import LATCHED, RosLink
from robonix_pilot.executor.waiting import Bell

ENDED = (GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED, GoalStatus.STATUS_ABORTED)

_CDR_HEADER_BYTES = 4


class ActionClient:
    def __init__(self, ros: RosLink, kind: Any, name: str) -> None:
        self.name = name
        self.status_arrived = Bell()
        self.listeners: dict[bytes, Callable[[bytes], None]] = {}  # of feedback, by goal id
        self._ros = ros
        self._types = kind.Impl
        self._status: bytes | None = None
        self._status_topic = f"{name}/_action/status"
        create = ros.inbox.client
        self._send = create(self._types.SendGoalService, f"{name}/_action/send_goal")
        self._result = create(self._types.GetResultService, f"{name}/_action/get_result")
        self._cancel = create(CancelGoal, f"{name}/_action/cancel_goal")
        # Kept serialised until needed, because feedback may come at 100 Hz.
        ros.inbox.subscribe(GoalStatusArray, self._status_topic, self._on_status, LATCHED)
        feedback_topic = f"{name}/_action/feedback"
        ros.inbox.subscribe(self._types.FeedbackMessage, feedback_topic, self._on_feedback, 1)

    def new_goal_id(self) -> bytes:
        prefix = self._ros.goal_prefix
        return prefix + uuid.uuid4().bytes[len(prefix) :]

    def servers(self) -> frozenset[str]:
        """Who serves the action. Empty until a goal could also be cancelled and followed."""
        ready = all(one.service_is_ready() for one in (self._send, self._result, self._cancel))
        return self._ros.writers(self._status_topic) if ready else frozenset()

    def send(self, goal_id: bytes, goal: Any) -> asyncio.Future[Any]:
        request = self._types.SendGoalService.Request(goal_id=UUID(uuid=list(goal_id)), goal=goal)
        return self._ros.inbox.ask(self._send, request)

    def result(self, goal_id: bytes) -> asyncio.Future[Any]:
        request = self._types.GetResultService.Request(goal_id=UUID(uuid=list(goal_id)))
        return self._ros.inbox.ask(self._result, request)

    def cancel(self, goal_id: bytes) -> asyncio.Future[Any]:
        request = CancelGoal.Request()
        request.goal_info.goal_id = UUID(uuid=list(goal_id))
        return self._ros.inbox.ask(self._cancel, request)

    def feedback(self, serialised: bytes) -> Any:
        return deserialize_message(serialised, self._types.FeedbackMessage).feedback

    def status_of(self, goal_id: bytes) -> int:
        listed = self._listed() if goal_id in (self._status or b"") else {}
        return int(listed[goal_id].status if goal_id in listed else GoalStatus.STATUS_UNKNOWN)

    def has_rival(self, goal_id: bytes) -> bool:
        """Whether the server took another client's goal after this one."""
        listed = self._listed()
        if goal_id not in listed:
            return False
        ours = _stamp(listed[goal_id])
        return any(
            # Stamps are equal while a simulated clock stands still.
            _stamp(other) > ours or (_stamp(other) == ours and other.status not in ENDED)
            for other_id, other in listed.items()
            if not other_id.startswith(self._ros.goal_prefix)
        )

    def _listed(self) -> dict[bytes, Any]:
        if self._status is None:
            return {}
        statuses = deserialize_message(self._status, GoalStatusArray).status_list
        return {bytes(status.goal_info.goal_id.uuid): status for status in statuses}

    def _on_status(self, serialised: bytes) -> None:
        self._status = serialised
        self.status_arrived.ring()

    def _on_feedback(self, serialised: bytes) -> None:
        goal_id = serialised[_CDR_HEADER_BYTES : _CDR_HEADER_BYTES + 16]
        if listener := self.listeners.get(goal_id):
            listener(serialised)


def _stamp(status: Any) -> tuple[int, int]:
    return status.goal_info.stamp.sec, status.goal_info.stamp.nanosec
