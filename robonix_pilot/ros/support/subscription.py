"""A subscription that is made on demand, to suit whoever publishes the topic."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.ros.support.endpoints import other_type, type_name
from robonix_pilot.ros.support.reader import Reader
from robonix_pilot.ros.support.sent_time import Delays, lag_of, stamp_of

_MAX_BYTES = 100_000_000  # of all that is kept


@dataclass(frozen=True, eq=False)
class Received:
    kind: Any
    serialised: bytes
    stamp: float  # of its header, or zero
    arrived: float  # time.monotonic()
    sent: float  # on the same clock, as far as can be told

    @cached_property
    def message(self) -> Any:
        return deserialize_message(self.serialised, self.kind)


@dataclass(frozen=True)
class _Match:
    kind: Any
    reliable: bool
    latched: bool


class Subscription:
    """Keeps the last `keep` messages of a topic that has one of the `kinds`, once it is followed.

    With `latched`, a message from before the subscription counts too, and arrives looking new.
    `reliable` overrides what the publishers offer. `depth` is that of the middleware's queue.
    """

    def __init__(
        self,
        reader: Reader,
        topic: str,
        kinds: Sequence[Any],
        *,
        keep: int = 1,
        depth: int = 1,
        latched: bool = False,
        reliable: bool | None = None,
        on_message: Callable[[Received], None] = lambda _: None,
    ) -> None:
        self.name: str = reader.node.resolve_topic_name(topic)
        self.recent: deque[Received] = deque(maxlen=keep)
        self.publishers = 0  # when it was last followed
        self.match: _Match | None = None  # what it has asked them for
        self._reader = reader
        self._topic = topic  # as it was given, so that it is remapped only once
        self._kinds = {type_name(kind): kind for kind in kinds}
        self._depth = depth
        self._latched = latched
        self._reliable = reliable
        self._on_message = on_message
        self._delays = Delays()
        self._users = 0
        self._handle: Any = None

    def follow(self) -> bool:
        """Look at the publishers, and subscribe anew if they need that. True if it has done so."""
        fitting = [one for one in self._endpoints() if one.topic_type in self._kinds]
        self.publishers = len(fitting)
        if not fitting:
            self.recent.clear()
            self.match = None
            return False
        offers = [one.qos_profile for one in fitting]
        # Best effort loses large messages, and a reliable reader misses a best-effort writer.
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        match = _Match(
            self._kinds[fitting[0].topic_type],
            reliable if self._reliable is None else self._reliable,
            latched and self._latched,
        )
        if match == self.match:
            return False
        self._subscribe(match)
        return True

    def close(self) -> None:
        """It can be followed again."""
        self._unsubscribe()
        self.recent.clear()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """It is closed when the last of its users leaves."""
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                self.close()

    def why_empty(self) -> str:
        """Nothing once a message is there. Until then, asking follows the publishers."""
        if self.recent:
            return ""
        self.follow()
        if not (found := self._endpoints()):
            return f"nothing publishes {self.name}"
        if cause := other_type(found, *self._kinds.values()):
            return f"on {self.name}, {cause}"
        return f"{self.name} has a publisher, but no message has arrived"

    def publisher_serves(self, endpoint: str) -> bool:
        """Whether a node that publishes the topic may take what is sent to this full name."""
        node, names = self._reader.node, {endpoint, f"{endpoint}/_action/send_goal"}
        for publisher in self._endpoints():
            owner = publisher.node_name, publisher.node_namespace
            try:
                taken = node.get_service_names_and_types_by_node(*owner)
                taken += node.get_subscriber_names_and_types_by_node(*owner)
            except RuntimeError:  # its node is not discovered, or it has none
                return True
            if any(name in names for name, _ in taken):
                return True
        return False

    def _endpoints(self) -> list[Any]:
        return list(self._reader.node.get_publishers_info_by_topic(self._topic))

    def _subscribe(self, match: _Match) -> None:
        self._unsubscribe()
        qos = QoSProfile(depth=self._depth)
        if not match.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if match.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        first_field = next(iter(match.kind.get_fields_and_field_types().values()), "")
        keep = partial(self._keep, match.kind, first_field == "std_msgs/Header")
        self._handle = self._reader.subscribe_timed(match.kind, self._topic, keep, qos)
        self.match = match

    def _unsubscribe(self) -> None:
        if self._handle is not None:
            self._reader.unsubscribe(self._handle)
        self._handle = self.match = None

    def _keep(self, kind: Any, has_header: bool, serialised: bytes, source_time: float) -> None:
        if self._handle is None:  # it was still on its way from an inbox
            return
        arrived = time.monotonic()
        stamp = stamp_of(serialised) if has_header else 0.0
        delay = self._delays.of(arrived, source_time, self.publishers)
        age = max(delay, lag_of(stamp, self._reader.node))
        self.recent.append(Received(kind, serialised, stamp, arrived, arrived - age))
        while len(self.recent) > max(2, _MAX_BYTES // len(serialised)):
            self.recent.popleft()
        self._on_message(self.recent[-1])
