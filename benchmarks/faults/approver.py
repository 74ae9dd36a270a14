"""An operator who looks at the status, and allows or refuses each call that waits."""

from __future__ import annotations

import asyncio
import contextlib
import random
import time

from benchmarks.faults.evidence import Evidence
from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.core.calls import Call

LOOK_S = 0.25
ALLOWED = 0.6


class Approver:
    def __init__(self, client: AsyncClient, seen: Evidence, chance: random.Random) -> None:
        self._client = client
        self._seen = seen
        self._chance = chance

    async def work(self) -> None:
        while True:
            await asyncio.sleep(LOOK_S)
            with contextlib.suppress(PilotError):
                for task in (await self._client.status()).tasks:
                    if task.waiting_call:
                        await self._decide(task.waiting_call.call)

    async def _decide(self, call: Call) -> None:
        if allow := self._chance.random() < ALLOWED:
            job = self._seen.jobs[call.arguments["order"].partition(".")[0]]
            job.allowed = min(job.allowed, time.monotonic())
        await self._client.approve(call.call_id, allow=allow)
