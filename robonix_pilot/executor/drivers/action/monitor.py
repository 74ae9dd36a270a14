"""The part of the action protocol that needs no type: who serves it, its goals, and cancels."""

from __future__ import annotations

import asyncio
import math
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from unique_identifier_msgs.msg import UUID

from robonix_pilot.core.waits import Notifier, first_of
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.ros.support.endpoints import node_of

ENDED = (GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED, GoalStatus.STATUS_ABORTED)
PING_PERIOD_S = 0.25

_EVERY_LIST = QoSProfile(depth=32, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_NEWEST_ONLY = QoSProfile(depth=1)
_PROCESS_BYTES = 12  # of a DDS id: the part that names the participant


@dataclass(frozen=True)
class ListedGoal:
    action: str
    id: bytes
    stamp: tuple[int, int]  # when the server accepted it
    status: int


class ActionMonitor:
    def __init__(self, ros: RosLink, name: str) -> None:
        self.name = name
        self.status_arrived = Notifier()
        self.on_each_list: list[Callable[[], object]] = []  # a waiter may see only the latest
        self.recovery_began = -math.inf  # time.monotonic(); only a client can read that in feedback
        self._ros = ros
        self._topic = f"{name}/_action/status"
        self._ever_served = False
        self._serialised = b""
        self._goals: dict[bytes, ListedGoal] | None = {}  # None until the latest list is needed
        self._listed_by: frozenset[str] = frozenset()
        self._cancel = ros.inbox.client(CancelGoal, f"{name}/_action/cancel_goal")
        self._insist = ros.node.create_client(
            CancelGoal, f"{name}/_action/cancel_goal", qos_profile=_NEWEST_ONLY
        )
        ros.inbox.subscribe(GoalStatusArray, self._topic, self._on_status, _EVERY_LIST)

    @classmethod
    def of(cls, ros: RosLink, name: str) -> ActionMonitor:
        """The one that all drivers share."""
        return ros.shared((cls, name), lambda: cls(ros, name))

    def servers(self) -> frozenset[str]:
        """A server that restarts comes back under another id."""
        found = self._ros.writers(self._topic)
        self._ever_served |= bool(found)
        return found

    def is_undiscovered(self, others: Iterable[ActionMonitor]) -> bool:
        """Whether the server of another action is a client of this one, whose server we never saw.

        A frozen process cannot be discovered, but may still hold a goal from that client.
        """
        if self.servers() or self._ever_served:
            return False
        servers = [server for other in others for server in other.endpoints()]
        clients = self._ros.node.get_subscriptions_info_by_topic(self._topic)
        return any(_belongs_to(client, server) for client in clients for server in servers)

    def endpoints(self) -> list[Any]:
        return list(self._ros.node.get_publishers_info_by_topic(self._topic))

    def nodes(self) -> list[str]:
        return list(map(node_of, self.endpoints()))

    def can_cancel(self) -> bool:
        return bool(self._cancel.service_is_ready())

    def goals(self) -> dict[bytes, ListedGoal]:
        """The latest list, by goal id."""
        if self._goals is None:
            self._goals = {}
            for one in deserialize_message(self._serialised, GoalStatusArray).status_list:
                goal_id, stamp = bytes(one.goal_info.goal_id.uuid), one.goal_info.stamp
                listed = ListedGoal(self.name, goal_id, (stamp.sec, stamp.nanosec), one.status)
                self._goals[goal_id] = listed
        return self._goals

    def status_of(self, goal_id: bytes) -> int:
        listed = self.goals().get(goal_id) if goal_id in self._serialised else None
        return int(listed.status if listed else GoalStatus.STATUS_UNKNOWN)

    def active_goals(self) -> list[ListedGoal]:
        """None once the server that listed them has gone, or a new one has taken its place."""
        active = [goal for goal in self.goals().values() if goal.status not in ENDED]
        servers = self.servers() if active else frozenset()
        self._listed_by = self._listed_by or servers
        return active if servers and servers <= self._listed_by else []

    def canceller(self, goal_id: bytes) -> Callable[[], asyncio.Future[Any]]:
        """The request is made ahead, because a stop should not wait for that."""
        request = _cancel_of(goal_id)
        return lambda: self._ros.inbox.ask(self._cancel, request)

    def insist(self, goal_id: bytes) -> None:
        """A cancel that is to be repeated. Its answer is dropped: the list of goals will tell.

        A frozen server loses requests, and DDS then holds back the client's later ones for up to
        3 s. This client keeps only its newest request, so that one never waits for an older one.
        """
        self._ros.inbox.ask(self._insist, _cancel_of(goal_id)).cancel()

    async def ping(self, others: Iterable[ActionMonitor]) -> None:
        """Return when the server has read its requests up to now, or when there is no server.

        A cancel of a goal that nobody has is the one request that changes nothing.
        """
        asked: list[asyncio.Future[Any]] = []
        try:
            while not any(answer.done() for answer in asked):
                if not (self.servers() or self.is_undiscovered(others)):
                    return
                asked.append(self.canceller(uuid.uuid4().bytes)())
                if len(asked) > 8:
                    asked.pop(0).cancel()
                await first_of(*asked, timeout=PING_PERIOD_S)
        finally:
            for answer in asked:
                answer.cancel()

    def _on_status(self, serialised: bytes) -> None:
        self._serialised, self._goals, self._listed_by = serialised, None, self.servers()
        for callback in self.on_each_list:
            callback()
        self.status_arrived.notify()


def _cancel_of(goal_id: bytes) -> Any:
    request = CancelGoal.Request()
    request.goal_info.goal_id = UUID(uuid=list(goal_id))
    return request


def _belongs_to(client: Any, server: Any) -> bool:
    """Whether the two are one program. Only DDS's ids tell that: Zenoh's are hashes.

    Nav2 gives its clients a helper node, whose name begins with that of the server's node.
    """
    processes = {bytes(one.endpoint_gid)[:_PROCESS_BYTES] for one in (client, server)}
    is_helper = node_of(client).startswith(f"{node_of(server)}_")
    is_helper &= client.node_name.endswith("rclcpp_node")
    return len(processes) == 1 or node_of(client) == node_of(server) or is_helper
