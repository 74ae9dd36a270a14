"""Listens to TF."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from robonix_pilot.ros.support.reader import Reader
from robonix_pilot.ros.support.tf_buffer import QUEUE, TfBuffer
from robonix_pilot.ros.support.tf_message import TFMessage

TOPICS = ("tf", "tf_static")  # relative names, as Nav2 has them under a namespace

_QOS = QoSProfile(depth=QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
_STATIC_QOS = QoSProfile(depth=QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class TfListener:
    """Fills a buffer of its own, until it is closed."""

    def __init__(
        self,
        reader: Reader,
        on_message: Callable[[], None] = lambda: None,
        topics: tuple[str, str] = TOPICS,
    ) -> None:
        self.buffer = TfBuffer()
        self._reader = reader
        self._on_message = on_message
        moving, static = topics
        self._handles = [
            reader.subscribe(TFMessage, topic, partial(self._keep, add), qos)
            for topic, add, qos in (
                (moving, self.buffer.add, _QOS),
                (static, self.buffer.add_static, _STATIC_QOS),
            )
        ]

    def close(self) -> None:
        while self._handles:
            self._reader.unsubscribe(self._handles.pop())

    def _keep(self, add: Callable[[bytes], None], serialised: bytes) -> None:
        if self._handles:  # one may still be on its way from an inbox
            add(serialised)
            self._on_message()
