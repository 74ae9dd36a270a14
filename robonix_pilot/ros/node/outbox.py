"""Publishes a few messages in each pass of the loop, so that a burst cannot hold up an abort."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial

from robonix_pilot.core.events import Event, Observer


class Outbox:
    """Stopping many tasks makes hundreds of events at the moment when the cancel must go out."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[Callable[[], object]] = deque()
        self._scheduled = False
        self._closed = False

    def deferring(self, observer: Observer, only: type = object) -> Observer:
        """An observer that passes each event on when its turn comes."""

        def pass_on(event: Event) -> None:
            if not self._closed:
                observer(event)

        return lambda event: (
            self._put(partial(pass_on, event)) if isinstance(event.body, only) else None
        )

    async def flushed(self) -> None:
        """Wait until every event so far has been passed on."""
        reached = asyncio.Event()
        self._put(reached.set)
        await reached.wait()

    def close(self) -> None:
        """The publishers are about to be destroyed."""
        self._closed = True

    def _put(self, send: Callable[[], object]) -> None:
        self._waiting.append(send)
        self._schedule()

    def _schedule(self) -> None:
        if not self._scheduled:
            self._scheduled = True
            self._loop.call_soon(self._send_some)

    def _send_some(self) -> None:
        self._scheduled = False
        # The share grows with the backlog, which therefore cannot grow for ever.
        share = 2 + len(self._waiting) // 128
        try:
            for _ in range(min(share, len(self._waiting))):
                self._waiting.popleft()()
        finally:
            if self._waiting:
                self._schedule()
