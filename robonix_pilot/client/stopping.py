"""Sends one stop again and again, until the pilot answers it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from robonix_pilot.client.connection import Connection, PilotError
from robonix_pilot.control.messages import CONTROL
from robonix_pilot.rpc.schema import Message

AFTER_FAILURE_S = 0.2
AFTER_SILENCE_S = 1.0
MOST_AT_ONCE = 8


async def deliver(
    request: Message,
    connection: Connection,
    *,
    made: float,
    goes_on: Callable[[PilotError | None], bool],
) -> Message:
    """Returns the StopReport. The request's `sender` lets the pilot act on it only once.

    `made` is when the stop was made, on the monotonic clock. `goes_on` is asked before each further
    attempt, with the failure of the last one, if any. Once it says no and no attempt is left, the
    newest failure is raised.

    A silent attempt stays open, since the robot may just be braking. But its connection may be
    dead too, so each further attempt has a new one.
    """

    async def attempt(over: Connection) -> Message:
        request.age_s = int(time.monotonic() - made)
        return await over.wait(over.channel.call(CONTROL.methods["Stop"], request, None))

    async def attempt_anew() -> Message:
        other = connection.another()
        try:
            return await attempt(other)
        finally:
            await other.close()

    attempts, repeating = {asyncio.create_task(attempt(connection))}, True
    try:
        while True:
            done, attempts = await asyncio.wait(
                attempts, timeout=AFTER_SILENCE_S, return_when=asyncio.FIRST_COMPLETED
            )
            errors = [error for ended in done if (error := ended.exception())]
            for ended in done:
                if not ended.exception():
                    return ended.result()
            failure = None
            for error in errors:
                if not isinstance(error, PilotError):
                    raise error
                failure = error
            repeating = repeating and goes_on(failure)
            if failure and not (repeating or attempts):
                raise failure
            if repeating and len(attempts) < MOST_AT_ONCE:
                await asyncio.sleep(AFTER_FAILURE_S if failure else 0)
                attempts.add(asyncio.create_task(attempt_anew()))
    finally:
        for unfinished in attempts:
            unfinished.cancel()
        await asyncio.gather(*attempts, return_exceptions=True)
