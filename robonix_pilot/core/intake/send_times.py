"""When a request was sent, by our clock, from a stamp by a clock that may be wrong."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass

from robonix_pilot.core.tasks import Delivery

SAME_LAG_S = 0.05  # lags this close come from one clock, on a link that loses nothing
RESEND_S = 3.5  # DDS sends again at its next heartbeat, which is every 3 s
LONGEST_DELAY_S = 60.0  # DDS gives a silent peer up long before
APART_S = 0.5  # messages that arrive closer together may have been held up together
REMEMBERED_S = 600.0
REMEMBERED = 128


@dataclass(frozen=True)
class SendTime:
    earliest: float  # by time.monotonic()
    delivery: Delivery

    def follows(self, other: SendTime, *, in_order: bool) -> bool:
        """Whether the two stamps prove that this was sent after the other.

        Stamps compare only if one clock made both. An equal lag shows that. So does the order of
        a channel, unless it has several senders, whom the estimates then tell apart.
        """
        mine, theirs = self.delivery, other.delivery
        if not (mine.sent and theirs.sent) or mine.sent < theirs.sent:
            return False
        if abs(mine.lag - theirs.lag) <= SAME_LAG_S:
            return True
        return in_order and self.earliest >= other.earliest - SAME_LAG_S


@dataclass(frozen=True)
class _Sample:
    lag: float
    arrived: float
    near_a_stop: bool


class SendTimes:
    """A lag, from the sender's stamp to the arrival, is a delay plus the error of that clock.

    DDS does not say who the sender is, so only earlier lags can tell the two apart. In doubt, the
    estimate is too early: a task that is wrongly refused can be sent again.
    """

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._samples: deque[_Sample] = deque(maxlen=REMEMBERED)

    def estimate(self, delivery: Delivery, last_stop: float) -> SendTime:
        """Call it once for each arrival. `last_stop` is by time.monotonic()."""
        arrived = min(delivery.received - _wall_clock_offset(), time.monotonic())
        if not delivery.sent:
            return SendTime(arrived - RESEND_S, delivery)
        while self._samples and self._samples[0].arrived < arrived - REMEMBERED_S:
            self._samples.popleft()
        earliest = arrived - self._delay(delivery.lag, arrived, last_stop)
        if not 0 <= delivery.lag <= SAME_LAG_S:
            self._samples.append(_Sample(delivery.lag, arrived, earliest < last_stop))
        return SendTime(earliest, delivery)

    def _delay(self, lag: float, arrived: float, last_stop: float) -> float:
        # A clock that is ahead hides a part of the delay. Assume the worst that could be this one.
        reach = 2 * SAME_LAG_S if abs(lag) <= SAME_LAG_S else LONGEST_DELAY_S
        near = (sample.lag for sample in self._samples if sample.lag >= lag - reach)
        ahead = -min(0.0, lag, *near)
        if ahead > SAME_LAG_S:
            ahead += SAME_LAG_S  # the message that showed it was on its way for a moment too
        delay = lag + ahead
        if self._is_steady(lag, arrived, last_stop):
            delay = min(delay, RESEND_S)
        if lag > RESEND_S and arrived - lag < self._started - RESEND_S:
            return RESEND_S  # the clock is behind: nothing is delivered from before our start
        return max(delay, RESEND_S) if lag < -SAME_LAG_S else delay

    def _is_steady(self, lag: float, arrived: float, last_stop: float) -> bool:
        """Whether the same lag was seen before. A wrong clock repeats its lag; a mishap does not.

        A mishap that went with an earlier stop may well recur with this one, so it does not count.
        """
        return any(
            abs(sample.lag - lag) <= SAME_LAG_S
            and sample.arrived <= arrived - APART_S
            and (sample.arrived > last_stop or not sample.near_a_stop)
            for sample in self._samples
        )


def _wall_clock_offset() -> float:
    """A thread switch between the two readings makes the difference too small."""
    return max(time.time() - time.monotonic() for _ in range(3))
