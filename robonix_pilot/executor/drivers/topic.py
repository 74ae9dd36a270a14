"""A topic whose latest message is kept, for as long as the executor runs."""

from __future__ import annotations

import asyncio
import itertools
import math
import statistics
import time
from collections import deque
from typing import Any
from urllib.parse import quote

from robonix_pilot.core.waits import Notifier, first_of
from robonix_pilot.executor.driver_keys import TopicKeys
from robonix_pilot.executor.drivers.influences import LATCHED_WAIT_S, Influences
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.live import SideEffect
from robonix_pilot.executor.messages.battery import BatteryScale
from robonix_pilot.executor.messages.fields import BATTERY, Field, load_interface
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
from robonix_pilot.ros.support.subscription import Received

MAX_AGE_S = 5.0
FOLLOW_PERIOD_S = 1.0
LOOK_PERIOD_S = 0.05
JOINT_STATES_KEPT = 200  # enough to hold one of a slow publisher among those of a fast one
BATTERY_STATES_KEPT = 20  # each may be the one that shows the scale
ARRIVALS_KEPT = 5


class Topic:
    """Knows whether that message is fresh enough to be a reading."""

    def __init__(self, options: TopicKeys, host: Host) -> None:
        self.kind = load_interface(options.type, "msg")
        self._max_age_s = options.max_age_s
        self._has_joints = self.kind.__name__ == "JointState"
        kept = JOINT_STATES_KEPT if self._has_joints else 1
        self.battery: BatteryScale | None = None
        if Field.of_message(self.kind).name == BATTERY:
            kept = BATTERY_STATES_KEPT
            mark = f"low-battery{quote(host.ros.resolve(options.name).replace('/', '.')):.200}"
            self.battery = BatteryScale(host.places.folder / mark)
        self._subscription = host.ros.subscription(
            options.name, [self.kind], keep=kept, depth=kept, latched=True, on_message=self._note
        )
        self._arrivals: deque[float] = deque(maxlen=ARRIVALS_KEPT)
        self._arrived = Notifier()
        self._followed = -math.inf
        self._influences = Influences(self._subscription.publisher_serves)
        host.spawn(self._keep_following())
        host.on_release(self._subscription.close)

    @property
    def publishers(self) -> int:
        return self._subscription.publishers

    @property
    def next_message(self) -> asyncio.Future[None]:
        return self._arrived.future

    def note_side_effect(self, effect: SideEffect) -> None:
        self._influences.note_call(effect, listening=bool(self._subscription.recent))

    def last_influence(self, last_side_effect: float) -> float:
        """When the latest call ended whose effect a reader has to wait for."""
        is_known = self._is_latched and self._influences.last_call == last_side_effect
        return self._influences.last_suspect if is_known else last_side_effect

    def is_settled(self, after: float) -> bool:
        """False while a latched value may still be replaced by the effect of a call."""
        return not self._is_latched or self._is_from_after(self._young_enough(), after)

    async def latest(self, after: float = -math.inf) -> Any:
        """See `latest_of_each_publisher`."""
        return (await self.latest_of_each_publisher(after))[0].message

    async def latest_of_each_publisher(self, after: float = -math.inf) -> list[Received]:
        """Wait for what was sent after this time.monotonic(). Raises LookupFailedError.

        Only the publishers of joint states can be told apart, by the joints that they name.
        """
        max_age_s = self._max_age_s or MAX_AGE_S
        deadline = max(time.monotonic() + DISCOVERY_WAIT_S, after + max_age_s)
        while True:
            if (now := time.monotonic()) >= self._followed + LOOK_PERIOD_S:
                self._followed = now
                self._subscription.follow()
            heard = self._young_enough()
            if self._is_from_after(heard, after):
                return heard
            if now > deadline:
                raise LookupFailedError(self._why_no_message(after))
            await first_of(self._arrived.future, timeout=LOOK_PERIOD_S)

    @property
    def _is_latched(self) -> bool:
        """A latched value is valid until replaced: AMCL is silent while the robot stands still."""
        match = self._subscription.match
        return match is not None and match.latched and self._max_age_s is None

    def _young_enough(self) -> list[Received]:
        oldest = (
            -math.inf if self._is_latched else time.monotonic() - (self._max_age_s or MAX_AGE_S)
        )
        found: dict[tuple[str, ...], Received] = {}
        wanted = self.publishers if self._has_joints else 1
        for one in reversed(self._subscription.recent):
            if len(found) >= wanted or one.arrived < oldest:
                break
            found.setdefault(tuple(one.message.name) if wanted > 1 else (), one)
        return [found[names] for names in sorted(found)]

    def _is_from_after(self, heard: list[Received], after: float) -> bool:
        return bool(heard) and all(one.sent > after or self._still_holds(after) for one in heard)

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
        if cause := self._subscription.why_empty():
            return cause
        latest = self._subscription.recent[-1]
        age = time.monotonic() - latest.arrived
        cause = f"the latest message on {self._subscription.name} is {age:.0f} s old"
        return f"{cause}, and from before the last action ended" if latest.sent <= after else cause

    async def _keep_following(self) -> None:
        while True:
            self._subscription.follow()
            await asyncio.sleep(FOLLOW_PERIOD_S)

    def _note(self, received: Received) -> None:
        if self.battery is not None:
            self.battery.fraction(received.message)
        self._arrivals.append(received.arrived)
        self._influences.note_message(received.arrived)
        self._arrived.notify()
