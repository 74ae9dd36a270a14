"""The quality of service of the pilot's topics. All of them are reliable."""

from __future__ import annotations

from rclpy.qos import DurabilityPolicy, QoSProfile

# Volatile, so that a latched command from before a restart is never replayed.
COMMANDS = QoSProfile(depth=256)
EVENTS = QoSProfile(depth=1000)


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
