"""A publisher that suits the QoS of its subscribers, and knows whether each of them hears it."""

from __future__ import annotations

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSProfile, qos_check_compatible

from robonix_pilot.ros.support.endpoints import node_of, other_type, type_name

_VOLATILE = QoSProfile(depth=10)
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MatchingPublisher:
    """It is latched only if a subscriber asks for that, so that no other gets an old command."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self._node = node
        self._kind = kind
        self._name = name
        self._publisher = node.create_publisher(kind, name, _VOLATILE)
        self._qos = _VOLATILE

    def publish(self, message: Any) -> None:
        self._publisher.publish(message)

    def is_heard(self) -> bool:
        """By any subscriber."""
        return bool(self._publisher.get_subscription_count())

    def match(self) -> bool:
        """Take on the QoS that the subscribers need. True if any of them hears it."""
        found = self._node.get_subscriptions_info_by_topic(self._name)
        wanted = any(one.qos_profile.durability == _LATCHED.durability for one in found)
        if wanted and self._qos is not _LATCHED:
            self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(self._kind, self._name, _LATCHED)
            self._qos = _LATCHED
        return self.is_heard()

    def why_unheard(self) -> str:
        """Why some subscriber would miss a message. It may be the robot, beside a recorder."""
        topic = self._publisher.topic_name
        found = self._node.get_subscriptions_info_by_topic(self._name)
        if not found:
            return f"nothing subscribes to {topic}"
        if cause := other_type(found, self._kind):
            return f"on {topic}, {cause}"
        found = [one for one in found if one.topic_type == type_name(self._kind)]
        self.match()
        for one in found:
            verdict, reason = qos_check_compatible(self._publisher_qos(), one.qos_profile)
            if verdict == QoSCompatibility.ERROR:
                return f"on {topic}, {node_of(one)} asks for another QoS: {reason}"
        if self._publisher.get_subscription_count() < len(found):
            return f"not every subscriber of {topic} has connected"
        return ""

    def _publisher_qos(self) -> QoSProfile:
        """As the middleware has it, which spells out what our own profile leaves to defaults."""
        me = self._node.get_fully_qualified_name()
        found = self._node.get_publishers_info_by_topic(self._name)
        mine = [one.qos_profile for one in found if node_of(one) == me]
        return next((qos for qos in mine if qos.durability == self._qos.durability), self._qos)
