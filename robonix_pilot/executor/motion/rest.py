"""Whether a part stands still, judged from the recent past of its coordinates."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from robonix_pilot.core.waits import Notifier, first_of

STILL_FOR_S = 0.2  # longer than a velocity takes through Nav2's smoother to the odometry
SILENT_AFTER_S = 1.0
NOISE_S = 0.5  # a position may be off by what the axis would cover in this time, at its limit
OVERRULE_S = 0.8  # a position that is steady for so long proves a reported speed wrong
KEPT = 2000


@dataclass(frozen=True)
class Axis:
    """One coordinate of a message. Either number may be all that a driver fills in."""

    position: float
    speed: float
    max_speed: float  # up to this it counts as still
    position_decides: bool = False  # the position is measured, so the speed may be stale or noise

    @property
    def is_fast(self) -> bool:
        return not abs(self.speed) <= self.max_speed  # NaN too

    def is_still(self, later: Axis) -> bool:
        # As an angle, so that a heading may wrap. No axis covers a whole turn between messages.
        gap = later.position - self.position
        near = math.isfinite(gap) and abs(math.remainder(gap, math.tau)) <= self.max_speed * NOISE_S
        return near and (self.position_decides or not self.is_fast)


class _Sample:
    def __init__(self, read: Callable[[], dict[str, Axis]], source_time: float) -> None:
        self.arrived = time.monotonic()
        self._sent = source_time or self.arrived  # on the sender's clock
        self._read = read

    def seconds_after(self, earlier: _Sample) -> float:
        """A message that was held up on its way is no evidence for the time that it waited."""
        return min(self.arrived - earlier.arrived, self._sent - earlier._sent)

    @cached_property
    def axes(self) -> dict[str, Axis]:
        """Most samples are never needed."""
        return self._read()


class _Rest:
    """What the samples say of one axis. It is given them newest first."""

    def __init__(self, newest: _Sample, latest: Axis) -> None:
        self.motion = ""  # in words
        self.is_shown = False
        self._newest = newest
        self.latest = latest
        self._needed_s = STILL_FOR_S
        self.add(newest, latest)

    @property
    def is_decided(self) -> bool:
        return self.is_shown or bool(self.motion)

    def add(self, sample: _Sample, axis: Axis) -> None:
        if self.is_decided:
            return
        if not axis.is_still(self.latest):
            self.motion = f"has the speed {axis.speed:.2g}" if axis.is_fast else "is changing"
            return
        if axis.is_fast:
            self._needed_s = OVERRULE_S
        self.is_shown = self._newest.seconds_after(sample) >= self._needed_s


class RestSensor:
    """Listens all the time, so that it can tell a topic that fell silent from one never there."""

    def __init__(self, topic: str, axes: Collection[str] = ()) -> None:
        self.topic = topic  # where the evidence comes from
        self.sample_arrived = Notifier()
        self.expected = False  # it has been heard, by this process or by one that crashed
        self._axes = set(axes)  # all that were ever seen: one publisher of several may fall silent
        self._samples: deque[_Sample] = deque(maxlen=KEPT)

    def why_unheard(self) -> str:
        return f"nothing arrives on {self.topic}"

    def motion(self) -> str:
        """Which axes move, in words. Empty if none is seen to."""
        rests = sorted(self._rests(since=-math.inf).items())
        moving = [f"{name} {rest.motion}" for name, rest in rests if rest.motion]
        return f"on {self.topic}, {', '.join(moving):.200}" if moving else ""

    def positions(self) -> dict[str, float]:
        """Of each axis with fresh evidence."""
        return {name: rest.latest.position for name, rest in self._rests(-math.inf).items()}

    async def silence(self) -> str:
        """Empty while the evidence is fresh, and also if there never was any."""
        heard = self._rests(since=-math.inf)
        if not self.expected or (heard and heard.keys() >= self._axes):
            return ""
        if not heard and await self._is_where_last_heard():
            return ""
        missing = f" about {', '.join(sorted(self._axes - heard.keys()))}" if heard else ""
        return f"{self.topic} has fallen silent{missing}"

    async def stood_still(self, since: float) -> None:
        """Return once the evidence shows rest after this time. It may never come."""
        while True:
            rests = self._rests(since)
            if rests and rests.keys() >= self._axes and all(r.is_shown for r in rests.values()):
                return
            waited = time.monotonic() - since >= STILL_FOR_S
            if waited and not self._rests(-math.inf) and not await self.silence():
                return  # there never was any evidence, or its last word still holds
            await first_of(self.sample_arrived.future, timeout=STILL_FOR_S / 4)

    async def _is_where_last_heard(self) -> bool:
        return False

    def _add(self, read: Callable[[], dict[str, Axis]], source_time: float = 0.0) -> None:
        self.expected = True
        self._samples.append(_Sample(read, source_time))
        self.sample_arrived.notify()

    def _rests(self, since: float) -> dict[str, _Rest]:
        """For each axis with fresh evidence."""
        now = time.monotonic()
        rests: dict[str, _Rest] = {}
        for sample in reversed(self._samples):
            age_s = now - sample.arrived
            complete = rests and rests.keys() >= self._axes and age_s > STILL_FOR_S
            if complete and all(rest.is_decided for rest in rests.values()):
                break
            if sample.arrived < since or age_s > 2 * SILENT_AFTER_S:
                break
            self._axes |= sample.axes.keys()
            for name, axis in sample.axes.items():
                if name in rests:
                    rests[name].add(sample, axis)
                elif age_s <= SILENT_AFTER_S:
                    rests[name] = _Rest(sample, axis)
        return rests
