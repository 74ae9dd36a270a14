"""A topic of joint states. One subscription serves all that read it, since it may be fast."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable

from rclpy.qos import QoSProfile, ReliabilityPolicy

from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.ros.support.sent_time import lag_of, stamp_of
from robonix_pilot.ros.support.subscription import Received
from robonix_pilot.settings.yaml_file import Node

KEPT = 200  # enough to hold one of a slow publisher among those of a fast one

_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # suits every publisher


class JointStates:
    def __init__(self, ros: RosLink, name: Node) -> None:
        from sensor_msgs.msg import JointState  # a base does not pay for the import

        self.topic = ros.resolve(name)
        self.recent: deque[Received] = deque(maxlen=KEPT)
        self.listeners: list[Callable[[Received, float], None]] = []  # with DDS's source time
        self._kind = JointState
        self._node = ros.node
        ros.sensor_inbox.subscribe_timed(JointState, name.text().strip(), self._keep, _QOS)

    @classmethod
    def of(cls, ros: RosLink, name: Node) -> JointStates:
        """Raises ConfigError."""
        return ros.shared((cls, ros.resolve(name)), lambda: cls(ros, name))

    def _keep(self, serialised: bytes, source_time: float) -> None:
        arrived, stamp = time.monotonic(), stamp_of(serialised)
        sent = arrived - lag_of(stamp, self._node)
        self.recent.append(Received(self._kind, serialised, stamp, arrived, sent))
        for listener in self.listeners:
            listener(self.recent[-1], source_time)
