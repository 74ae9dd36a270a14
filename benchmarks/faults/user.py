"""A restless user: task after task, with aborts and second thoughts, whatever is broken."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from benchmarks.faults.evidence import LATE, Evidence, Job
from benchmarks.faults.later import TasksForLater
from benchmarks.faults.sender import Sender
from benchmarks.faults.stop_routes import StopRoutes
from robonix_pilot.client import AsyncClient

if TYPE_CHECKING:
    from benchmarks.faults.ros_client import RosClient

SESSIONS = ("one", "two", "three")
PLANS = (
    "drive",
    "grip",
    "status, drive",
    "drive, grip",
    "status, status, grip | drive",
    "drive | grip",
    "program status, drive, grip",
    "program grip | drive",
)
ROUTINES = ("travel", "careful", "forbidden", "via_travel", "via_careful", "via_forbidden", "chore")
WAYS_TO_A_ROUTINE = ("model", "program", "by name", "direct call")
ROUTINE_SHARE = 0.35
LATER_SHARE = 0.15
PAUSE_S = 0.5  # after a failure, or most of the tasks would be spent on outages


class User:
    def __init__(
        self,
        client: AsyncClient,
        stops: StopRoutes,
        ros: RosClient,
        seen: Evidence,
        chance: random.Random,
    ) -> None:
        self.sender = Sender(client, seen, chance)
        self.later = TasksForLater(client, self.sender, stops, chance)
        self.stops = stops
        self.leaving = False
        self._client = client
        self._ros = ros
        self._seen = seen
        self._chance = chance
        self._long_drive: asyncio.Future[str] | None = None

    async def work(self) -> None:
        aside = []
        while not self.leaving:
            await self._next_task()
            if self._chance.random() < LATER_SHARE:
                aside.append(asyncio.create_task(self.later.set_and_reconsider()))
            if self._chance.random() < 0.2:
                await self.stops.resume_triggers()
                await asyncio.sleep(PAUSE_S)  # a trigger waits until nobody uses the robot
        await asyncio.gather(*aside)

    def long_drive(self) -> asyncio.Future[str]:
        """Make the next task a long drive. The future gives its job's id."""
        self._long_drive = asyncio.get_running_loop().create_future()
        return self._long_drive

    async def clear_stop(self) -> str:
        """Raises PilotUnreachableError."""
        return await self._client.clear_stop()

    async def send_undiscovered(self) -> None:
        """Tasks and a `resume_triggers`, from a publisher and a client that are made just now."""
        jobs = [self.sender.job("", plan) for plan in ("drive", "grip")]
        began = time.monotonic()
        await self._ros.send_undiscovered(jobs)
        sent = time.monotonic()
        self._seen.resumes.append((began, sent))  # it lifts no stop that is sent from now on
        for job in jobs:
            job.way, job.sent = LATE, sent

    async def _next_task(self) -> None:
        chance, sender = self._chance, self.sender
        session, twist = chance.choice(SESSIONS), chance.random()
        wanted, self._long_drive = self._long_drive, None
        if wanted or chance.random() > ROUTINE_SHARE:
            job = sender.job(
                session, "drive" if wanted else chance.choice(PLANS), long=bool(wanted)
            )
            instead = {}
        else:
            job, instead = self._routine(session)
        work: list[Awaitable[object]] = [sender.send(job, "steer", 0.0, **instead)]
        if wanted and not wanted.done():
            wanted.set_result(job.id)
            if twist < 0.5:
                work.append(self.stops.stop(session, chance.uniform(1.0, 3.0)))
        elif twist < 0.2:
            work.append(self.stops.stop(chance.choice([session, ""]), chance.uniform(0, 0.5)))
        elif twist < 0.35:
            second = sender.job(chance.choice([session, *SESSIONS]), chance.choice(PLANS))
            when_busy = chance.choice(["steer", "queue", "replace"])
            work.append(sender.send(second, when_busy, chance.uniform(0, 0.4)))
        await asyncio.gather(*work)
        if job.status.startswith(("failed", "stop_unconfirmed")) or "call_failed" in job.status:
            await asyncio.sleep(PAUSE_S)

    def _routine(self, session: str) -> tuple[Job, dict[str, object]]:
        """The job, and what to send in place of its text."""
        name, way = self._chance.choice(ROUTINES), self._chance.choice(WAYS_TO_A_ROUTINE)
        job = self.sender.job(session, f"program {name}" if way == "program" else name)
        job.way = way
        field = {"by name": "routine", "direct call": "call"}.get(way)
        return job, {field: name, "arguments": {"order": job.order}} if field else {}
