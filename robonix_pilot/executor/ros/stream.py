"""A topic of large messages, which is heard only while somebody needs it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.executor.ros.graph import type_name
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.executor.ros.sent_time import stamp_of
from robonix_pilot.settings.yaml_file import Node

_MAX_BYTES = 100_000_000  # of all that is kept


@dataclass(frozen=True)
class Stamped:
    """A message that starts with a header, still serialised."""

    data: bytes
    kind: Any

    @property
    def stamp(self) -> float:
        return stamp_of(self.data)

    def read(self) -> Any:
        return deserialize_message(self.data, self.kind)


class Stream:
    def __init__(
        self,
        ros: RosLink,
        name: Node | str,
        kinds: Sequence[Any],
        keep: int = 1,
        *,
        latched: bool = False,
    ) -> None:
        """With `latched`, a message from before the subscription counts too."""
        self.recent: deque[Stamped] = deque(maxlen=keep)
        self._given_name = name if isinstance(name, str) else name.text().strip()
        self.name = name if isinstance(name, str) else ros.resolve(name)
        self._ros = ros
        self._kinds = {type_name(kind): kind for kind in kinds}
        self._latched = latched
        self._users = 0
        self._subscription: Any = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users and self._subscription:
                self._ros.sensor_inbox.unsubscribe(self._subscription)
                self._subscription = None
                self.recent.clear()

    def why_empty(self) -> str:
        """Nothing once a message is there. Ask while listening: it subscribes when it can."""
        if self.recent:
            return ""
        if not self._subscription:
            found = self._ros.node.get_publishers_info_by_topic(self._given_name)
            if not found:
                return f"nothing publishes {self.name}"
            if not (fitting := [one for one in found if one.topic_type in self._kinds]):
                return f"{self.name} carries {found[0].topic_type}, not {' or '.join(self._kinds)}"
            self._subscribe(
                self._kinds[fitting[0].topic_type], [one.qos_profile for one in fitting]
            )
        return f"{self.name} has a publisher, but no message has arrived"

    def nearest(self, stamp: float) -> Stamped:
        return min(self.recent, key=lambda one: abs(one.stamp - stamp))

    def _subscribe(self, kind: Any, offers: Sequence[QoSProfile]) -> None:
        def keep(serialised: bytes) -> None:
            if self._users:  # one may still be on its way from the inbox
                self.recent.append(Stamped(serialised, kind))
                while len(self.recent) > max(2, _MAX_BYTES // len(serialised)):
                    self.recent.popleft()

        qos = QoSProfile(depth=1)
        if any(one.reliability != ReliabilityPolicy.RELIABLE for one in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._latched and all(
            one.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in offers
        ):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self._subscription = self._ros.sensor_inbox.subscribe(kind, self._given_name, keep, qos)
