"""Evidence that a part stands still: its odometry, or its joint states."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.bridge.tf_buffer import TransformError
from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.executor.waiting import Notifier, first_of
from robonix_pilot.settings.yaml_file import Node

STILL_FOR_S = 0.2  # longer than a velocity takes through Nav2's smoother to the odometry
SILENT_AFTER_S = 1.0
NOISE_S = 0.5  # a position may be off by what the axis would cover in this time, at its limit
KEPT = 1000

_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # suits every publisher


@dataclass(frozen=True)
class Axis:
    """One coordinate of a message. Either number may be all that a driver fills in."""

    position: float
    speed: float
    max_speed: float  # up to this it counts as still

    def is_still(self, later: Axis) -> bool:
        # As an angle, so that a heading may wrap. No axis covers a whole turn between messages.
        gap = later.position - self.position
        near = math.isfinite(gap) and abs(math.remainder(gap, math.tau)) <= self.max_speed * NOISE_S
        return near and abs(self.speed) <= self.max_speed


@dataclass
class _Sample:
    arrived: float
    serialised: bytes
    axes: dict[str, Axis] | None = None  # read when it is first needed


class RestSensor(ABC):
    """Listens all the time, so that it can tell a topic that fell silent from one never there."""

    def __init__(self, ros: RosLink, kind: Any, name: Node, axes: Collection[str] = ()) -> None:
        self.topic = ros.resolve(name)
        self.sample_arrived = Notifier()
        self.expected = False  # it has been heard, by this process or by one that crashed
        self._ros = ros
        self._kind = kind
        self._axes = set(axes)  # all that were ever seen: one publisher of several may fall silent
        self._samples: deque[_Sample] = deque(maxlen=KEPT)
        ros.sensor_inbox.subscribe(kind, name.text().strip(), self._on_message, _QOS)

    def is_moving(self) -> bool:
        return any(still_s < 0 for still_s in self._still_for(since=-math.inf).values())

    async def silence(self) -> str:
        """Empty while the evidence is fresh, and also if there never was any."""
        heard = self._still_for(since=-math.inf)
        if not self.expected or (heard and heard.keys() >= self._axes):
            return ""
        if not heard and await self._is_where_last_heard():
            return ""
        missing = f" about {', '.join(sorted(self._axes - heard.keys()))}" if heard else ""
        return f"{self.topic} has fallen silent{missing}"

    async def stood_still(self, since: float) -> None:
        """Return once the evidence shows rest after this time. It may never come."""
        while True:
            still_s = self._still_for(since)
            shown = still_s and still_s.keys() >= self._axes
            if shown and min(still_s.values()) >= STILL_FOR_S:
                return
            waited = time.monotonic() - since >= STILL_FOR_S
            if waited and not self._still_for(-math.inf) and not await self.silence():
                return  # there never was any evidence, or its last word still holds
            await first_of(self.sample_arrived.future, timeout=STILL_FOR_S / 4)

    @abstractmethod
    def _read(self, message: Any) -> dict[str, Axis]: ...

    async def _is_where_last_heard(self) -> bool:
        return False

    def _still_for(self, since: float) -> dict[str, float]:
        """For each axis with fresh evidence, the seconds that it has stood, or -1 if it moves."""
        now = time.monotonic()
        newest: dict[str, tuple[float, Axis]] = {}
        still_s: dict[str, float] = {}
        decided: set[str] = set()
        for sample in reversed(self._samples):
            enough = newest and decided >= self._axes and now - sample.arrived > STILL_FOR_S
            if enough or sample.arrived < max(since, now - 2 * SILENT_AFTER_S):
                break
            if sample.axes is None:
                sample.axes = self._read(deserialize_message(sample.serialised, self._kind))
                self._axes |= sample.axes.keys()
            for name in sample.axes.keys() - decided:
                arrived, latest = newest.setdefault(name, (sample.arrived, sample.axes[name]))
                if now - arrived > SILENT_AFTER_S:
                    decided.add(name)
                    continue
                still = sample.axes[name].is_still(latest)
                still_s[name] = arrived - sample.arrived if still else -1
                if not 0 <= still_s[name] < STILL_FOR_S:
                    decided.add(name)
        return still_s

    def _on_message(self, serialised: bytes) -> None:
        self.expected = True
        self._samples.append(_Sample(time.monotonic(), serialised))
        self.sample_arrived.notify()


class OdometrySensor(RestSensor):
    def __init__(self, ros: RosLink, name: Node, max_speed: float, max_turn_rate: float) -> None:
        super().__init__(ros, Odometry, name)
        self._max_speed = max_speed
        self._max_turn_rate = max_turn_rate

    def _read(self, message: Any) -> dict[str, Axis]:
        return self._axes_of(Pose.of(message), message.twist.twist)

    async def _is_where_last_heard(self) -> bool:
        """Some bases, and Nav2's loopback simulator, publish no odometry while they stand."""
        if not self._samples:
            return False
        last = deserialize_message(self._samples[-1].serialised, Odometry)
        frames = Frames(last.header.frame_id, last.child_frame_id)
        try:
            pose = await self._ros.transforms.lookup(frames, SILENT_AFTER_S, time.monotonic())
        except TransformError:
            return False
        then, now = self._read(last), self._axes_of(pose, Odometry().twist.twist)
        return frames.frame != frames.child and all(now[name].is_still(then[name]) for name in now)

    def _axes_of(self, pose: Pose, twist: Any) -> dict[str, Axis]:
        return {
            "x": Axis(pose.x, twist.linear.x, self._max_speed),
            "y": Axis(pose.y, twist.linear.y, self._max_speed),
            "yaw": Axis(pose.yaw, twist.angular.z, self._max_turn_rate),
        }


class JointSensor(RestSensor):
    def __init__(self, ros: RosLink, name: Node, joints: Collection[str], max_speed: float) -> None:
        from sensor_msgs.msg import JointState  # a base does not pay for the import

        super().__init__(ros, JointState, name, joints)
        self._joints = joints
        self._max_speed = max_speed

    def _read(self, message: Any) -> dict[str, Axis]:
        positions, speeds = (
            {name: v for name, v in zip(message.name, values, strict=False) if not math.isnan(v)}
            for values in (message.position, message.velocity)  # NaN and empty: not measured
        )
        return {
            name: Axis(positions.get(name, 0.0), speeds.get(name, 0.0), self._max_speed)
            for name in positions.keys() | speeds.keys()
            if name in self._joints or not self._joints
        }
