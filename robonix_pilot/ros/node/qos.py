"""The quality of service of the pilot's topics."""

from __future__ import annotations

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Volatile, so that a latched command from before a restart is never replayed.
COMMANDS = QoSProfile(depth=256)
BEST_EFFORT_COMMANDS = QoSProfile(depth=256, reliability=ReliabilityPolicy.BEST_EFFORT)
EVENTS = QoSProfile(depth=1000)


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
