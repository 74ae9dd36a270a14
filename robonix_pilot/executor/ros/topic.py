"""A topic whose latest message is kept, for as long as the executor runs."""

from __future__ import annotations

import asyncio
import itertools
import math
import statistics
import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.executor.driver_keys import TopicKeys
from robonix_pilot.executor.drivers.lookup import LookupFailedError
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.battery import BatteryScale
from robonix_pilot.executor.messages.fields import BATTERY, Field, load_interface
from robonix_pilot.executor.ros.graph import other_type
from robonix_pilot.executor.ros.sent_time import Delays, lag_of, stamp_of
from robonix_pilot.executor.waiting import Notifier, first_of
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S

MAX_AGE_S = 5.0
FOLLOW_PERIOD_S = 1.0
LOOK_PERIOD_S = 0.05
LATCHED_WAIT_S = 0.5  # after a call, for a new value that may be on its way
JOINT_STATES_KEPT = 200  # enough to hold one of a slow publisher among those of a fast one
BATTERY_STATES_KEPT = 20  # each may be the one that shows the scale
ARRIVALS_KEPT = 5


@dataclass(frozen=True)
class _Heard:
    kind: Any
    serialised: bytes
    arrived: float  # time.monotonic()
    sent: float  # on the same clock, as far as can be told

    @cached_property
    def message(self) -> Any:
        return deserialize_message(self.serialised, self.kind)


class Topic:
    """Keeps the latest message, still serialised, with the QoS that its publishers offer."""

    def __init__(self, options: TopicKeys, host: Host) -> None:
        self.kind = load_interface(options.type, "msg")
        self.publishers = 0
        self.battery: BatteryScale | None = None
        self._ros = host.ros
        self._name = host.ros.resolve(options.name)
        self._given_name = options.name.text().strip()  # so that it is remapped only once
        self._max_age_s = options.max_age_s
        root = Field.of_message(self.kind)
        self._has_joints = self.kind.__name__ == "JointState"
        self._has_header = any(f.name == "std_msgs/Header" for f in [*root.fields.values()][:1])
        self._depth = JOINT_STATES_KEPT if self._has_joints else 1
        if root.name == BATTERY:
            self._depth = BATTERY_STATES_KEPT
            mark = f"low-battery{quote(self._name.replace('/', '.')):.200}"
            self.battery = BatteryScale(host.places.folder / mark)
        self._policies: tuple[Any, Any] | None = None
        self._subscription = None
        self._recent: deque[_Heard] = deque(maxlen=self._depth)
        self._arrivals: deque[float] = deque(maxlen=ARRIVALS_KEPT)
        self._delays = Delays()
        self._arrived = Notifier()
        host.spawn(self._keep_following())

    async def latest(self, after: float = -math.inf) -> Any:
        """See `latest_of_each_publisher`."""
        return (await self.latest_of_each_publisher(after))[0]

    async def latest_of_each_publisher(self, after: float = -math.inf) -> list[Any]:
        """Wait for what was sent after this time.monotonic(). Raises LookupFailedError.

        Only the publishers of joint states can be told apart, by the joints that they name.
        """
        max_age_s = self._max_age_s or MAX_AGE_S
        deadline = max(time.monotonic() + DISCOVERY_WAIT_S, after + max_age_s)
        followed = -math.inf
        while True:
            if (now := time.monotonic()) >= followed + LOOK_PERIOD_S:
                followed = now
                self._follow()
            heard = self._young_enough()
            if heard and all(one.sent > after or self._still_holds(after) for one in heard):
                return [one.message for one in heard]
            if now > deadline:
                raise LookupFailedError(self._why_no_message(after))
            await first_of(self._arrived.future, timeout=LOOK_PERIOD_S)

    @property
    def _is_latched(self) -> bool:
        """A latched value is valid until replaced: AMCL is silent while the robot stands still."""
        kept = self._policies and self._policies[1] == DurabilityPolicy.TRANSIENT_LOCAL
        return bool(kept) and self._max_age_s is None

    def _young_enough(self) -> list[_Heard]:
        oldest = (
            -math.inf if self._is_latched else time.monotonic() - (self._max_age_s or MAX_AGE_S)
        )
        found: dict[tuple[str, ...], _Heard] = {}
        wanted = self.publishers if self._has_joints else 1
        for one in reversed(self._recent):
            if len(found) >= wanted or one.arrived < oldest:
                break
            found.setdefault(tuple(one.message.name) if wanted > 1 else (), one)
        return [found[names] for names in sorted(found)]

    def _still_holds(self, after: float) -> bool:
        """Whether a latched value has had the time to be replaced since then, and was not."""
        if not self._is_latched:
            return False
        due = after + LATCHED_WAIT_S
        if len(self._arrivals) >= 3:  # it may also be published at a steady rate
            period_s = statistics.median(b - a for a, b in itertools.pairwise(self._arrivals))
            if 2 * period_s <= MAX_AGE_S:
                due = max(due, self._arrivals[-1] + 2 * period_s)
        return time.monotonic() > min(due, after + MAX_AGE_S)

    def _why_no_message(self, after: float) -> str:
        if self._recent:
            age = time.monotonic() - self._recent[-1].arrived
            cause = f"the latest message on {self._name} is {age:.0f} s old"
            before = ", and from before the last action ended"
            return cause + before if self._recent[-1].sent <= after else cause
        if not self.publishers:
            return f"nothing publishes {self._name}"
        found = self._ros.node.get_publishers_info_by_topic(self._given_name)
        if cause := other_type(found, self.kind):
            return f"on {self._name}, {cause}"
        return f"{self._name} has a publisher, but no {self.kind.__name__} has arrived"

    async def _keep_following(self) -> None:
        while True:
            self._follow()
            await asyncio.sleep(FOLLOW_PERIOD_S)

    def _follow(self) -> None:
        found = self._ros.node.get_publishers_info_by_topic(self._given_name)
        offers = [info.qos_profile for info in found]
        self.publishers = len(offers)
        if not offers:
            self._recent.clear()
            self._policies = None
            return
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        policies = (
            ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        if policies != self._policies:
            self._policies = policies
            qos = QoSProfile(depth=self._depth, reliability=policies[0], durability=policies[1])
            if self._subscription is not None:
                self._ros.sensor_inbox.unsubscribe(self._subscription)
            self._subscription = self._ros.sensor_inbox.subscribe_timed(
                self.kind, self._given_name, self._keep, qos
            )

    def _keep(self, serialised: bytes, source_time: float) -> None:
        arrived = time.monotonic()
        age = self._delays.of(arrived, source_time, self.publishers)
        if self._has_header:
            age = max(age, lag_of(stamp_of(serialised), self._ros.seconds()))
        heard = _Heard(self.kind, serialised, arrived, arrived - age)
        if self.battery is not None:
            self.battery.fraction(heard.message)
        self._recent.append(heard)
        self._arrivals.append(arrived)
        self._arrived.notify()
