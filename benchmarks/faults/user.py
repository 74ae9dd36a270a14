"""A restless user: task after task, with aborts and second thoughts, whatever is broken."""

from __future__ import annotations

import asyncio
import contextlib
import random
import time

from benchmarks.faults.evidence import Evidence, Job, Stop
from benchmarks.faults.stop_routes import FOR_A_SESSION, FOR_ALL, StopRoutes
from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.core.events import Finished
from robonix_pilot.core.tasks import ErrorCode, TaskResult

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
SECONDS = {"drive": (0.05, 0.3), "grip": (0.01, 0.05)}
LONG_DRIVE_S = 3.5
TASK_S = 90.0  # a task that takes longer has hung
RETRY_S = 0.2
PAUSE_S = 0.5  # after a failure, or most of the tasks would be spent on outages


class User:
    def __init__(
        self, client: AsyncClient, routes: StopRoutes, seen: Evidence, chance: random.Random
    ) -> None:
        self.last_success = 0.0  # when the latest task to succeed was sent
        self.leaving = False
        self._client = client
        self._routes = routes
        self._seen = seen
        self._chance = chance
        self._long_drive: asyncio.Future[str] | None = None

    async def work(self) -> None:
        while not self.leaving:
            await self._next_task()
            if self._chance.random() < 0.2:
                await self._resume_triggers()

    def long_drive(self) -> asyncio.Future[str]:
        """Make the next task a long drive. The future gives its job's id."""
        self._long_drive = asyncio.get_running_loop().create_future()
        return self._long_drive

    async def clear_stop(self) -> str:
        """Raises PilotUnreachableError."""
        return await self._client.clear_stop()

    async def stop(self, session: str = "", after_s: float = 0.0, route: str = "") -> None:
        route = route or self._chance.choice(FOR_A_SESSION if session else FOR_ALL)
        await asyncio.sleep(after_s)
        sent = time.monotonic()
        self._seen.stop_routes.append(route)
        if (confirmed := await self._routes.stop(route, session)) is not None:
            self._seen.stops.append(Stop(session, sent, time.monotonic(), confirmed))

    async def _resume_triggers(self) -> None:
        sent = time.monotonic()
        with contextlib.suppress(PilotUnreachableError):
            await self._client.manage_routines(paused=False)
        self._seen.resumes.append((sent, time.monotonic()))
        await asyncio.sleep(PAUSE_S)  # a trigger waits until nobody uses the robot

    async def _next_task(self) -> None:
        chance = self._chance
        session, twist = chance.choice(SESSIONS), chance.random()
        wanted, self._long_drive = self._long_drive, None
        job = self._job(session, "drive" if wanted else chance.choice(PLANS), long=bool(wanted))
        work = [self._send(job, "steer")]
        if wanted and not wanted.done():
            wanted.set_result(job.id)
            if twist < 0.5:
                work.append(self.stop(session, chance.uniform(1.0, 3.0)))
        elif twist < 0.2:
            work.append(self.stop(chance.choice([session, ""]), chance.uniform(0, 0.5)))
        elif twist < 0.35:
            second = self._job(chance.choice([session, *SESSIONS]), chance.choice(PLANS))
            when_busy = chance.choice(["steer", "queue", "replace"])
            work.append(self._send(second, when_busy, chance.uniform(0, 0.4)))
        await asyncio.gather(*work)
        if job.status.startswith(("failed", "stop_unconfirmed")) or "call_failed" in job.status:
            await asyncio.sleep(PAUSE_S)

    def _job(self, session: str, plan: str, *, long: bool = False) -> Job:
        number = str(len(self._seen.jobs) + 1)
        for step, (name, span) in enumerate(SECONDS.items()):
            seconds = LONG_DRIVE_S if long else self._chance.uniform(*span)
            plan = plan.replace(name, f"{name} {number}.{step}:{seconds:.2f}")
        job = Job(number, session, f"job {number}: {plan}", time.monotonic())
        self._seen.jobs[number] = job
        return job

    async def _send(self, job: Job, when_busy: str, after_s: float = 0.0) -> None:
        await asyncio.sleep(after_s)
        with contextlib.suppress(asyncio.TimeoutError):  # the judges see that it never ended
            result = await asyncio.wait_for(self._insist(job, when_busy), TASK_S)
            job.ended = time.monotonic()
            if result.error is not ErrorCode.DUPLICATE:
                job.status = f"{result.state.value}/{result.error.value}"
            if result.succeeded:
                self.last_success = max(self.last_success, job.sent)

    async def _insist(self, job: Job, when_busy: str) -> TaskResult:
        """A task whose stream breaks is sent again under its id, which must not run it twice."""
        while True:
            with contextlib.suppress(PilotUnreachableError):
                async for event in self._client.submit(
                    job.text, session_id=job.session, task_id=job.id, when_busy=when_busy
                ):
                    job.heard = min(job.heard, time.monotonic())
                    if isinstance(event.body, Finished):
                        return event.body.result
            await asyncio.sleep(RETRY_S)
