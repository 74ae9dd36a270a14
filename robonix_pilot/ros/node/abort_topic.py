"""`~/abort`, which hears a publisher of any reliability."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String

from robonix_pilot.core.tasks import Delivery
from robonix_pilot.ros.node import qos
from robonix_pilot.ros.node.stamped import StampedSubscription

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

TOPIC = "~/abort"
REMEMBERED = 256

log = logging.getLogger(__name__)


class AbortTopic:
    """A reliable reader never matches a best-effort writer, whose stop would go unheard.

    So a second reader is made when DDS reports such a writer. Both then get what a reliable writer
    sends, and the later copy is known by its stamp.
    """

    def __init__(self, node: Node, on_abort: Callable[[str, Delivery], None]) -> None:
        self._node = node
        self._on_abort = on_abort
        self._best_effort: StampedSubscription | None = None
        self._heard: deque[tuple[float, str]] = deque(maxlen=REMEMBERED)
        events = SubscriptionEventCallbacks(incompatible_qos=self._on_mismatch)
        StampedSubscription(node, String, TOPIC, self._on_message, event_callbacks=events)

    def _on_mismatch(self, _: object) -> None:
        if self._best_effort is None:
            log.warning("A publisher of %s is best effort: a lossy link can lose its stop", TOPIC)
            self._best_effort = StampedSubscription(
                self._node, String, TOPIC, self._on_message, profile=qos.BEST_EFFORT_COMMANDS
            )

    def _on_message(self, message: String, delivery: Delivery) -> None:
        key = delivery.sent, message.data[:256]
        if not (self._best_effort and delivery.sent and key in self._heard):
            self._heard.append(key)
            self._on_abort(message.data.strip(), delivery)
