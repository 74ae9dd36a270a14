"""A call that only waits for a value, and so can be given up at any moment."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.driver import Operation, Report
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.outcomes import failed


class Lookup(Operation):
    notes_first = True  # it leaves nothing running

    def __init__(self, answer: Callable[[], Awaitable[CallResult]]) -> None:
        self._answer = answer
        self._halted = Flag()

    def halt(self) -> None:
        self._halted.set()

    async def run(self, report: Report) -> CallResult:
        answer = asyncio.ensure_future(self._answer())
        try:
            await first_of(answer, self._halted.future)
            return (
                answer.result() if answer.done() else CallResult(CallState.CANCELLED, "cancelled")
            )
        except LookupFailedError as error:
            return failed(str(error))
        finally:
            answer.cancel()


async def cause_of_failure(lookup: Awaitable[object]) -> str:
    """Empty if the lookup gives a value."""
    try:
        await lookup
    except LookupFailedError as error:
        return str(error)
    return ""
