"""`/diagnostics`: one row for each part of the pilot."""

from __future__ import annotations

from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node

from robonix_pilot.core.ports import Monitored
from robonix_pilot.core.text import sanitize


class Diagnostics:
    def __init__(self, node: Node, parts: Sequence[Monitored]) -> None:
        self._node = node
        self._parts = parts
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish(self) -> None:
        # Every robot shares the topic, so each row names its pilot.
        pilot = self._node.get_fully_qualified_name()
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=getattr(DiagnosticStatus, health.level.name),
                name=sanitize(f"{pilot.lstrip('/')}: {health.name}"),
                message=sanitize(health.message),
                hardware_id=pilot,
            )
            for part in self._parts
            for health in part.health()
        ]
        self._publisher.publish(message)
