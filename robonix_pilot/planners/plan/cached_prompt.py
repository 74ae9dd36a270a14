"""Keeps a task from waiting while the server reads a new prompt, which takes a CPU a minute."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import Any

from robonix_pilot.core.chat import Usage
from robonix_pilot.planners.plan.asker import Completer, request
from robonix_pilot.planners.plan.prompt import Messages, Prompt

log = logging.getLogger(__name__)

QUIET_S = 10.0  # a task that interrupts the reading loses a second, and one often follows a reload


class CachedPrompt:
    """A `Completer` that knows which prompt its server has read.

    After a change, tasks get that prompt with an amendment. The new one is read when no task needs
    the model, and the server keeps both meanwhile.
    """

    def __init__(self, server: Completer, quiet_s: float = QUIET_S) -> None:
        self._server = server
        self._quiet_s = quiet_s
        self._read: Prompt | None = None
        self._requests = 0  # of tasks, under way
        self._last_request = 0.0
        self._spare_time_reading: asyncio.Task[None] | None = None

    def at_hand(self, wanted: Prompt) -> Prompt | None:
        """One that says the same, and that costs the server only seconds."""
        return self._read and self._read.amended(wanted)

    def note_read(self, prompt: Prompt) -> None:
        self._read = prompt

    async def complete(self, body: Mapping[str, Any]) -> tuple[dict[str, Any], Usage]:
        if self._spare_time_reading:
            self._spare_time_reading.cancel()
        self._requests += 1
        try:
            return await self._server.complete(body)
        finally:
            self._requests -= 1
            self._last_request = time.monotonic()

    async def read_ahead(self, wanted: Prompt) -> None:
        """Returns when the server has read all of it. Raises ModelError."""
        at_hand = self.at_hand(wanted)
        if at_hand is None:
            log.info("The model reads its prompt. At a first start, a CPU takes a minute or more")
        await self.complete(_reading(_with_a_command(at_hand or wanted)))
        if at_hand and at_hand is not wanted:
            await self.read_in_spare_time(_with_a_command(wanted))
        if at_hand is not wanted:
            log.info("The model has read its prompt")
        self._read = wanted

    async def read_in_spare_time(self, messages: Messages) -> None:
        while not await self._try_to_read(messages):
            pass  # the server keeps the part that it has read

    async def _try_to_read(self, messages: Messages) -> bool:
        """False if a task has needed the model."""
        await asyncio.sleep(self._quiet_s)
        if self._requests or time.monotonic() < self._last_request + self._quiet_s:
            return False

        async def read() -> None:
            await self._server.complete(_reading(messages))

        self._spare_time_reading = reading = asyncio.create_task(read())
        try:
            await asyncio.wait([reading])
        finally:
            reading.cancel()
        if not reading.cancelled():
            reading.result()
        return not reading.cancelled()


def _with_a_command(prompt: Prompt) -> Messages:
    return [*prompt.messages(), {"role": "user", "content": "."}]


def _reading(messages: Messages) -> dict[str, object]:
    return request(messages, 'root ::= "."', 1)
