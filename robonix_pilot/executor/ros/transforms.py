"""Where one frame is in another, from TF. It listens only while somebody asks."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.executor.ros.inbox import Inbox
from robonix_pilot.executor.waiting import Notifier, first_of
from robonix_pilot.tf_message import TFMessage

MAX_AGE_S = 2.0
QUEUE = 100

# Relative names, as Nav2 has them under a namespace.
_TOPIC, _STATIC_TOPIC = "tf", "tf_static"
_QOS = QoSProfile(depth=QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
_STATIC_QOS = QoSProfile(depth=QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Matrix = NDArray[np.float64]


class TransformError(Exception):
    """The message says which part of the tree is missing."""


@dataclass(frozen=True)
class _Link:
    parent: str
    transform: Any
    arrived: float  # time.monotonic(), or infinity if it is static


class Transforms:
    def __init__(self, node: Node, inbox: Inbox) -> None:
        self._node = node
        self._inbox = inbox
        self._users = 0
        self._subscriptions: list[Any] = []
        self._unread: deque[tuple[float, bytes]] = deque(maxlen=QUEUE)
        self._links: dict[str, _Link] = {}  # by child frame
        self._arrived = Notifier()

    @property
    def published(self) -> bool:
        return any(self._node.get_publishers_info_by_topic(t) for t in (_TOPIC, _STATIC_TOPIC))

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Begin to listen ahead of a lookup, which then need not wait for slow publishers."""
        if not self._users:
            self._subscriptions = [
                self._inbox.subscribe(TFMessage, _TOPIC, self._on_message, _QOS),
                self._inbox.subscribe(TFMessage, _STATIC_TOPIC, self._on_static, _STATIC_QOS),
            ]
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                for subscription in self._subscriptions:
                    self._inbox.unsubscribe(subscription)
                self._unread.clear()
                self._links.clear()

    async def lookup(self, frames: Frames, wait_s: float, newer_than: float = -math.inf) -> Pose:
        """From the newest transform of each link between the two. Raises TransformError."""
        deadline = time.monotonic() + wait_s
        with self.listening():
            while (matrix := self._between(frames, newer_than)) is None:
                if (left := deadline - time.monotonic()) <= 0:
                    raise TransformError(self._what_is_missing(frames))
                await first_of(self._arrived.future, timeout=left)
        if not np.isfinite(matrix).all():
            raise TransformError(f"the transform from {frames} is not a number")
        x, y = map(float, matrix[:2, 3])
        return Pose(x, y, math.atan2(matrix[1, 0], matrix[0, 0]), frames.frame)

    def _between(self, frames: Frames, newer_than: float) -> Matrix | None:
        while self._unread:
            self._read(*self._unread.popleft())
        child_in = self._ancestors(frames.child, newer_than)
        frame_in = self._ancestors(frames.frame, newer_than)
        common = next((name for name in child_in if name in frame_in), None)
        if common is None:
            return None
        matrix: Matrix = np.linalg.inv(frame_in[common]) @ child_in[common]
        return matrix

    def _ancestors(self, frame: str, newer_than: float = -math.inf) -> dict[str, Matrix]:
        """The frame's pose in itself and in each frame above it, nearest first."""
        poses = {frame: np.eye(4)}
        oldest = max(newer_than, time.monotonic() - MAX_AGE_S)
        while (link := self._links.get(frame)) and link.arrived > oldest:
            if link.parent in poses:  # a loop
                break
            poses[link.parent] = _matrix(link.transform) @ poses[frame]
            frame = link.parent
        return poses

    def _what_is_missing(self, frames: Frames) -> str:
        if not self.published:
            return f"nothing publishes {self._node.resolve_topic_name(_TOPIC)}"
        known = {*self._links, *(link.parent for link in self._links.values())}
        if unknown := [name for name in (frames.frame, frames.child) if name not in known]:
            others = f"it has {', '.join(sorted(known)):.300}" if known else "it is silent"
            return f"TF has no frame '{unknown[0]}'; {others}. Is the robot localised?"
        top = list(self._ancestors(frames.child))[-1]
        return f"TF does not connect {frames}: no fresh transform leads on from '{top}'"

    def _on_message(self, serialised: bytes) -> None:
        if self._users:  # one may still be on its way from the inbox
            self._unread.append((time.monotonic(), serialised))
            self._arrived.notify()

    def _on_static(self, serialised: bytes) -> None:
        self._read(math.inf, serialised)
        self._arrived.notify()

    def _read(self, arrived: float, serialised: bytes) -> None:
        for stamped in deserialize_message(serialised, TFMessage).transforms:
            parent, child = stamped.header.frame_id, stamped.child_frame_id
            self._links[child.lstrip("/")] = _Link(parent.lstrip("/"), stamped.transform, arrived)


def _matrix(transform: Any) -> Matrix:
    q, t = transform.rotation, transform.translation
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    norm = (q.x**2 + q.y**2 + q.z**2 + q.w**2) or math.nan
    matrix = np.eye(4)
    matrix[:3, :3] += 2 / norm * (q.w * cross + cross @ cross)
    matrix[:3, 3] = t.x, t.y, t.z
    return matrix
