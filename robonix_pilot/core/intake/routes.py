"""The ways in, and how to know that nothing lies unread on any of them."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from robonix_pilot.core.waits import within

Poll = Callable[[], Awaitable[object]]
"""Returns once its route has read at least one request, if any was waiting there."""

DRAIN_DEADLINE_S = 3.0  # a sender that never pauses must not hold up a stop's answer for ever
BUSY_FOR_S = 0.25  # after a request, or a delay of the loop, more may be waiting
TICK_S = 0.1
SUSPENSION_S = 0.3
MAX_CATCH_UP_S = 3.5  # DDS sends again only at its next heartbeat, which is every 3 s

log = logging.getLogger(__name__)


class Routes:
    def __init__(self) -> None:
        self.polls: list[Poll] = []
        self._arrivals = 0
        self._busy_until = self._caught_up_at = self._drain_began = 0.0
        self._draining = asyncio.Lock()
        self._ticked = time.monotonic(), time.process_time()

    def count_arrival(self) -> None:
        self._arrivals += 1
        self._busy_until = time.monotonic() + BUSY_FOR_S

    async def watch_for_suspension(self) -> None:
        self._ticked = time.monotonic(), time.process_time()
        while True:
            await asyncio.sleep(TICK_S)
            self._tick()

    async def drain_if_busy(self) -> None:
        """Routes that have been quiet, in a process that has been running, have nothing unread."""
        self._tick()
        if self.polls and time.monotonic() < max(self._busy_until, self._caught_up_at):
            await self.drain(quiet_polls=1)

    async def drain(self, quiet_polls: int = 2) -> None:
        """Return once everything that reached this computer before the call has been read."""
        asked = time.monotonic()
        async with self._draining:
            self._tick()
            if self._drain_began > asked and time.monotonic() >= self._caught_up_at:
                return  # another caller's drain has done it
            while (left := self._caught_up_at - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(left)
            self._drain_began = time.monotonic()
            try:
                await within(DRAIN_DEADLINE_S, self._poll_until_quiet(quiet_polls))
            except Exception as error:  # noqa: BLE001 - a route that is closing, or flooded
                log.warning("Not every waiting request could be read: %s", error)

    async def _poll_until_quiet(self, wanted: int) -> None:
        quiet, busy_until = 0, self._busy_until
        while quiet < wanted:
            before, busy_until = self._arrivals, self._busy_until
            await asyncio.gather(*(poll() for poll in self.polls))
            quiet = quiet + 1 if self._arrivals == before else 0
        if self._busy_until == busy_until:  # the loop was not delayed meanwhile either
            self._busy_until = 0.0

    def _tick(self) -> None:
        """A gap in which the process hardly ran was a suspension: SIGSTOP, or a paused machine."""
        (then, cpu_then), (now, cpu) = self._ticked, (time.monotonic(), time.process_time())
        self._ticked, gap = (now, cpu), now - then
        if gap > 1.5 * TICK_S:
            self._busy_until = now + BUSY_FOR_S
        if gap > SUSPENSION_S and cpu - cpu_then < gap / 10:
            self._caught_up_at = max(self._caught_up_at, now + min(MAX_CATCH_UP_S, 3 * gap))
