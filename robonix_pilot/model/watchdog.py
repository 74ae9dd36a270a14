"""The three deadlines of a reply, kept with one timer."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.settings.vlm import VlmSettings


class ReplyDeadlines:
    def __init__(self, settings: VlmSettings, on_expiry: Callable[[ModelError], None]) -> None:
        self._settings = settings
        self._on_expiry = on_expiry
        self._loop = asyncio.get_running_loop()
        self._started = self._loop.time()
        self._progressed: float | None = None
        self._timer = self._loop.call_at(self._next()[0], self._check)

    def progress(self) -> None:
        first = self._progressed is None
        self._progressed = self._loop.time()
        if first:  # the only moment at which the next deadline can move closer
            self._timer.cancel()
            self._timer = self._loop.call_at(self._next()[0], self._check)

    def stop(self) -> None:
        self._timer.cancel()

    def _next(self) -> tuple[float, str, str]:
        if self._progressed is None:
            due = self._started + self._settings.first_token_timeout_s
            nearest = (due, "sent nothing for", "first_token_timeout_s")
        else:
            due = self._progressed + self._settings.idle_timeout_s
            nearest = (due, "stalled for", "idle_timeout_s")
        end = self._started + self._settings.total_timeout_s
        return min(nearest, (end, "had not finished after", "total_timeout_s"))

    def _check(self) -> None:
        due, what, name = self._next()
        if self._loop.time() < due:
            self._timer = self._loop.call_at(due, self._check)
            return
        seconds = getattr(self._settings, name)
        message = f"the model {what} {seconds:g} s: check the server, or raise vlm.{name}"
        self._on_expiry(ModelError(message, Fault.TRANSIENT))
