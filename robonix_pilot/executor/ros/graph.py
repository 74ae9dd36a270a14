"""What the ROS graph can tell about why a peer does not answer."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node

from robonix_pilot.core.waits import first_of
from robonix_pilot.ros.support.endpoints import type_name
from robonix_pilot.ros.support.inbox import Inbox

STATE_TRIES = 15  # DDS can lose the answer to a client that it has only just discovered
STATE_WAIT_S = 0.2


class Graph:
    def __init__(self, node: Node, inbox: Inbox) -> None:
        self._node = node
        self._inbox = inbox
        self._state_clients: dict[str, Any] = {}  # by node

    async def why_absent(self, server: str, service: str, kind: Any) -> str:
        """For a server whose service of this name and type is not there."""
        services = dict(self._node.get_service_names_and_types())
        wanted = type_name(kind)
        if others := [name for name in services.get(service, ()) if name != wanted]:
            types = f"{others[0]}, not {wanted}".replace("_SendGoal", "")
            return f"{server} has the type {types}"
        # A lifecycle node has no servers until it is configured, so any neighbour may be the one.
        namespace = self._node.get_namespace().rstrip("/")
        neighbours = [
            name.removesuffix("/get_state")
            for name, types in services.items()
            if name.rsplit("/", 2)[0] == namespace and type_name(GetState) in types
        ]
        unconfigured = await self.inactive(neighbours, only=State.PRIMARY_STATE_UNCONFIGURED)
        return f"{server} is not running" + (f", and {unconfigured}" if unconfigured else "")

    async def inactive(self, nodes: Iterable[str], only: int | None = None) -> str:
        """Names those of these nodes that have a lifecycle and are not active."""
        services = {name for name, _ in self._node.get_service_names_and_types()}
        managed = sorted({node for node in nodes if f"{node}/get_state" in services})
        states = await asyncio.gather(*map(self._state, managed))
        return ", ".join(
            f"the node {node} is {state.label}"
            for node, state in zip(managed, states, strict=True)
            if state and state.id != State.PRIMARY_STATE_ACTIVE and only in (None, state.id)
        )

    async def _state(self, node: str) -> Any:
        if node not in self._state_clients:
            self._state_clients[node] = self._inbox.client(GetState, f"{node}/get_state")
        for _ in range(STATE_TRIES):
            answer = self._inbox.ask(self._state_clients[node], GetState.Request())
            await first_of(answer, timeout=STATE_WAIT_S)
            if not answer.cancel():
                return answer.result().current_state
        return None
