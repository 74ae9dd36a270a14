"""Subscriptions that no executor spins, and whose messages stay serialised."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from robonix_pilot.ros.support.spinner import NeverSpun

log = logging.getLogger(__name__)

Timed = Callable[[bytes, float], None]


class Reader:
    """The middleware keeps the recent messages, at no cost to Python, until `poll` takes them."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._group = NeverSpun()
        self._callbacks: dict[Any, Timed] = {}  # by subscription

    def subscribe(self, kind: Any, topic: str, callback: Callable[[bytes], None], qos: Any) -> Any:
        return self.subscribe_timed(kind, topic, lambda serialised, _: callback(serialised), qos)

    def subscribe_timed(self, kind: Any, topic: str, callback: Timed, qos: Any) -> Any:
        """The callback also gets the sender's time in seconds, or zero."""
        subscription = self.node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group, raw=True
        )
        self._callbacks[subscription] = callback
        return subscription

    def unsubscribe(self, subscription: Any) -> None:
        del self._callbacks[subscription]
        self.node.destroy_subscription(subscription)

    def poll(self) -> None:
        """Call back with what has come since the last time."""
        for subscription, callback in self._callbacks.items():
            for _ in range(subscription.qos_profile.depth):  # or a fast topic would keep us here
                if not (taken := self._take(subscription)):
                    break
                callback(*taken)

    def _take(self, subscription: Any) -> tuple[bytes, float] | None:
        try:
            taken = subscription.handle.take_message(subscription.msg_type, True)
        except RuntimeError as error:
            log.error("Cannot read a message of %s: %s", subscription.topic, error)
            return None
        if taken is None:
            return None
        serialised, info = taken
        return serialised, info.get("source_timestamp", 0) / 1e9
