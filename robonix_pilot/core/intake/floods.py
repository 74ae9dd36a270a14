"""Tells when a topic sends tasks faster than anybody could mean them."""

from __future__ import annotations

import time
from collections import defaultdict, deque

MAX_PER_SECOND = 256
MESSAGE = f"more than {MAX_PER_SECOND} tasks came on this topic within a second"


class Floods:
    """A flood is refused before it costs a turn or a write, which would delay a stop."""

    def __init__(self) -> None:
        self._arrivals = defaultdict[str, deque[float]](lambda: deque(maxlen=MAX_PER_SECOND))

    def is_flooded(self, channel: str) -> bool:
        """Count one arrival. Refused ones count too, so a flood lasts until it slows down."""
        now, arrivals = time.monotonic(), self._arrivals[channel]
        flooded = len(arrivals) == MAX_PER_SECOND and now - arrivals[0] < 1
        arrivals.append(now)
        return flooded
