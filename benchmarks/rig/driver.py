"""The benchmark's tools as a driver, so that in the executor they are as instant as a peer's."""

from __future__ import annotations

import asyncio
import time

from benchmarks.rig import tools
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, Operation, Report


class WaitDriver(Driver):
    def prepare(self, arguments: JsonObject) -> Operation:
        return _Wait(self.entry.options.number())


class _Wait(Operation):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    async def run(self, report: Report) -> CallResult:
        began = time.monotonic()
        if self._seconds:
            await asyncio.sleep(self._seconds)
        return CallResult(CallState.SUCCEEDED, tools.result(began))

    def halt(self) -> None:
        """The wait is short, and ends by itself."""
