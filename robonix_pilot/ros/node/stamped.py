"""Takes messages and requests together with the times that DDS put on them.

rclpy's executor keeps those times from a service's callback, and on Humble from a subscription's
too. So each of these stands in for its entity in the wait set, and takes from it itself.
"""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.waitable import NumberOfEntities, Waitable

from robonix_pilot.core.tasks import Delivery
from robonix_pilot.ros.node import qos
from robonix_pilot.ros.support.spinner import NeverSpun


def delivery_of(source_ns: int, received_ns: int) -> Delivery:
    """A middleware leaves a time that it does not note at 0.

    For a request, Fast DDS gives the sender's time as that of the arrival too.
    """
    noted = received_ns > 0 and received_ns != source_ns
    return Delivery(max(source_ns, 0) / 1e9, received_ns / 1e9 if noted else time.time())


class _StandIn(Waitable):  # type: ignore[misc]
    def __init__(self, node: Node, entity: Any) -> None:
        super().__init__(ReentrantCallbackGroup())
        # Only now, so that a subscription's warnings of a wrong QoS stay in a group that is spun.
        entity.callback_group = NeverSpun()
        self._entity = entity
        self._handle = entity.handle
        self._index = 0
        node.add_waitable(self)

    def __enter__(self) -> None:
        self._handle.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._handle.__exit__(*exception)


class StampedSubscription(_StandIn):
    """Make it before the node spins, or on the spin thread. The callback runs there."""

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any, Delivery], None],
        *,
        profile: QoSProfile = qos.COMMANDS,
        event_callbacks: Any = None,
    ) -> None:
        self._callback = callback
        subscription = node.create_subscription(
            kind, topic, lambda _: None, profile, event_callbacks=event_callbacks
        )
        super().__init__(node, subscription)

    def get_num_entities(self) -> NumberOfEntities:
        return NumberOfEntities(num_subs=1)

    def add_to_wait_set(self, wait_set: Any) -> None:
        self._index = wait_set.add_subscription(self._handle)

    def is_ready(self, wait_set: Any) -> bool:
        return bool(wait_set.is_ready("subscription", self._index))

    def take_data(self) -> Any:
        with self._handle:
            return self._handle.take_message(self._entity.msg_type, False)

    async def execute(self, taken: Any) -> None:
        if taken is not None:
            message, info = taken
            delivery = delivery_of(info["source_timestamp"], info["received_timestamp"])
            self._callback(message, delivery)


class StampedService(_StandIn):
    """Make it before the node spins. The callback returns the response."""

    def __init__(
        self, node: Node, kind: type, name: str, callback: Callable[[Any, Delivery], Awaitable[Any]]
    ) -> None:
        self._callback = callback
        super().__init__(node, node.create_service(kind, name, lambda _, response: response))

    def get_num_entities(self) -> NumberOfEntities:
        return NumberOfEntities(num_services=1)

    def add_to_wait_set(self, wait_set: Any) -> None:
        self._index = wait_set.add_service(self._handle)

    def is_ready(self, wait_set: Any) -> bool:
        return bool(wait_set.is_ready("service", self._index))

    def take_data(self) -> Any:
        with self._handle:
            return self._handle.service_take_request(self._entity.srv_type.Request)

    async def execute(self, taken: Any) -> None:
        request, header = taken
        if header is not None:
            delivery = delivery_of(header.source_timestamp, header.received_timestamp)
            self._entity.send_response(await self._callback(request, delivery), header)
