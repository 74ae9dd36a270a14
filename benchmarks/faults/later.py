"""Sets tasks for later, and thinks better of most of them."""

from __future__ import annotations

import asyncio
import contextlib
import random
import re
import time

from benchmarks.faults import script
from benchmarks.faults.evidence import Job, Later
from benchmarks.faults.sender import Sender
from benchmarks.faults.stop_routes import StopRoutes
from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.core.calls import CallState

WAYS_TO_CANCEL = ("by its id", "by its task", "by session", "routine cancel", "of everything")
CANCELLED = 0.6
_ID = re.compile(r"\bjob (\w+):")


class TasksForLater:
    """Each such job has a session of its own, so that no other job's stop cancels it."""

    def __init__(
        self, client: AsyncClient, sender: Sender, stops: StopRoutes, chance: random.Random
    ) -> None:
        self._client = client
        self._sender = sender
        self._stops = stops
        self._chance = chance

    async def set_and_reconsider(self) -> None:
        """The second thoughts come before the time, or while the task runs."""
        job = await self.set(script.LATER_S, by_model=self._chance.random() < 0.5)
        began = time.monotonic()
        await self._stops.resume_triggers()
        if self._chance.random() < CANCELLED:
            running = self._chance.random() < 0.4
            await asyncio.sleep(script.LATER_S + 0.1 if running else self._chance.uniform(0, 1))
            await self.cancel(job)
        if job.later and job.later.way != "of everything":
            # A pause would hide a task that is wrongly kept.
            await asyncio.sleep(began + script.LATER_S - 0.3 - time.monotonic())
            await self._stops.resume_triggers()

    async def set(self, in_s: float, *, by_model: bool = False) -> Job:
        job = self._sender.job("", "later")
        job.later = Later(not_before=job.sent + in_s)
        arguments = script.schedule(job.order, in_s).arguments
        direct = {} if by_model else {"call": "schedule", "arguments": arguments}
        result = await self._sender.send(job, "steer", 0.0, **direct)
        for record in result.calls if result else ():
            if record.state is CallState.SUCCEEDED and (found := _ID.search(record.detail)):
                job.later.id = found[1]
            job.later.refused = record.state in (CallState.FAILED, CallState.REJECTED)
        return job

    async def cancel(self, job: Job) -> None:
        later = job.later
        if not (later and later.id):
            return
        later.way = self._chance.choice(WAYS_TO_CANCEL)
        done = False
        match later.way:
            case "by its id" | "by its task":
                target = later.id if later.way == "by its id" else job.id
                with contextlib.suppress(PilotError):
                    done = (await self._client.stop(target)).confirmed
            case "by session":
                done = await self._stops.stop(job.session)
            case "routine cancel":
                with contextlib.suppress(PilotError):
                    done = bool(await self._client.manage_routines(cancel=later.id))
            case "of everything":  # it only pauses, which the judges know from the stops
                await self._stops.stop()
        if done:
            later.cancelled = time.monotonic()
