"""Which action is next, and when to ask for more so that they come before they are needed."""

from __future__ import annotations

import math
from collections import deque

from robonix_pilot.executor.drivers.vla.values import Numbers

MARGIN = 1.5  # over the slowest of the recent replies
LATENCIES_KEPT = 5


class Chunks:
    """A chunk's first action is for the step at which its observation was taken.

    So the actions for the steps that were made while the server worked are left out.
    """

    def __init__(self, rate_hz: float, horizon: int | None) -> None:
        self.steps = 0
        self._rate_hz = rate_hz
        self._horizon = horizon or math.inf
        self._chunk: Numbers | None = None
        self._first_step = 0  # that of the chunk's first action
        self._latencies: deque[float] = deque(maxlen=LATENCIES_KEPT)

    @property
    def has_next(self) -> bool:
        return self._chunk is not None and self._used < len(self._chunk)

    @property
    def is_time_to_ask(self) -> bool:
        if self._chunk is None or not self.has_next:
            return True
        lead = math.ceil(MARGIN * max(self._latencies) * self._rate_hz) + 1
        return self._used >= max(1, min(len(self._chunk), self._horizon) - lead)

    def add(self, chunk: Numbers, asked_at_step: int, latency_s: float) -> None:
        self._chunk, self._first_step = chunk, asked_at_step
        self._latencies.append(latency_s)

    def take(self) -> Numbers:
        assert self._chunk is not None
        action: Numbers = self._chunk[self._used]
        self.steps += 1
        return action

    @property
    def _used(self) -> int:
        return self.steps - self._first_step
