"""Makes jobs, and sends them over the Control API until each has a result."""

from __future__ import annotations

import asyncio
import contextlib
import random
import re
import time
from typing import Any

from benchmarks.faults.evidence import HELD, Evidence, Job
from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.core.events import Finished
from robonix_pilot.core.tasks import ErrorCode, TaskResult

# Which deed of the robot each step ends in.
DRIVES = ("drive", "travel", "via_travel", "later")
GRIPS = ("grip", "careful", "via_careful", "forbidden", "via_forbidden", "chore")
DRIVE_S, GRIP_S = (0.05, 0.3), (0.01, 0.05)
LONG_DRIVE_S = 3.5
TASK_S = 90.0  # a task that takes longer has hung
RETRY_S = 0.2


class Sender:
    def __init__(self, client: AsyncClient, seen: Evidence, chance: random.Random) -> None:
        self.last_success = 0.0  # when the latest task to succeed was sent
        self._client = client
        self._seen = seen
        self._chance = chance

    def job(self, session: str, plan: str, *, long: bool = False) -> Job:
        """Each step of the plan that moves the robot gets its order, TAG:SECONDS."""
        number = str(len(self._seen.jobs) + 1)
        for step, (names, span) in enumerate(((DRIVES, DRIVE_S), (GRIPS, GRIP_S))):
            seconds = LONG_DRIVE_S if long else self._chance.uniform(*span)
            plan = re.sub(rf"\b({'|'.join(names)})\b", rf"\1 {number}.{step}:{seconds:.2f}", plan)
        job = Job(number, session or f"for-{number}", f"job {number}: {plan}", time.monotonic())
        self._seen.jobs[number] = job
        return job

    async def send(
        self, job: Job, when_busy: str = "steer", after_s: float = 0.0, **instead: Any
    ) -> TaskResult | None:
        """Its text goes to the model, unless a call or a routine is given instead."""
        await asyncio.sleep(after_s)
        request = {"when_busy": when_busy, **(instead or {"text": job.text})}
        try:
            result = await asyncio.wait_for(self._insist(job, request), TASK_S)
        except asyncio.TimeoutError:  # the judges see that it never ended
            return None
        job.ended = time.monotonic()
        if result.error is not ErrorCode.DUPLICATE and HELD not in result.message:
            job.status = f"{result.state.value}/{result.error.value}"
        if result.succeeded and "later" not in job.text:  # to set a task needs no robot
            self.last_success = max(self.last_success, job.sent)
        return result

    async def _insist(self, job: Job, request: dict[str, Any]) -> TaskResult:
        """A task whose stream breaks is sent again under its id, which must not run it twice."""
        while True:
            with contextlib.suppress(PilotUnreachableError):
                events = self._client.submit(session_id=job.session, task_id=job.id, **request)
                async for event in events:
                    job.heard = min(job.heard, time.monotonic())
                    if isinstance(event.body, Finished):
                        return event.body.result
            await asyncio.sleep(RETRY_S)
