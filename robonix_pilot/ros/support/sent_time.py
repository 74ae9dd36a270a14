"""When a message was true, on our clock. It can arrive after a call and be from before its end."""

from __future__ import annotations

import struct
from collections import deque

from rclpy.node import Node

WINDOW_S = 5.0
MAX_LAG_S = 2.0  # a stamp that is further behind is taken to be of another clock
_SHARED_DELAY_S = 1.0


def stamp_of(serialised: bytes) -> float:
    """Of a message that starts with a header."""
    sec, nanosec = struct.unpack_from("<iI" if serialised[1] & 1 else ">iI", serialised, 4)
    return float(sec + nanosec / 1e9)


def lag_of(stamp: float, node: Node) -> float:
    """How old a stamp says that its data is, on the node's clock."""
    lag: float = node.get_clock().now().nanoseconds / 1e9 - stamp if stamp else 0.0
    return lag if 0 < lag <= MAX_LAG_S else 0.0


class Delays:
    """How long the messages of one topic were on their way.

    DDS gives the time of sending on the sender's clock, which may be hours from ours. The quickest
    recent message shows the difference, and what any other took beyond that is its delay.
    """

    def __init__(self) -> None:
        self._quickest: deque[tuple[float, float]] = deque()  # of arrival and difference, rising

    def of(self, arrived: float, source_time: float, publishers: int) -> float:
        """`arrived` is a time.monotonic(). A middleware that gives no source time gives zero."""
        if not source_time:
            return 0.0
        difference = arrived - source_time
        while self._quickest and self._quickest[-1][1] >= difference:
            self._quickest.pop()
        self._quickest.append((arrived, difference))
        while self._quickest[0][0] < arrived - WINDOW_S:
            self._quickest.popleft()
        delay = difference - self._quickest[0][1]
        # Several publishers may have several clocks, and a message does not say whose it is.
        return min(delay, _SHARED_DELAY_S) if publishers > 1 else delay
