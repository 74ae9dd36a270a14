"""Several people, who give tasks faster than the robot can do them."""

from __future__ import annotations

import asyncio
import random
import re
import time
from contextlib import aclosing, suppress
from typing import Any

from benchmarks.queue.evidence import Evidence, Job
from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.core.events import Accepted, Finished
from robonix_pilot.core.tasks import ErrorCode

PEOPLE = ("ada", "bo", "cy", "default")
KINDS = {"grip": 70, "grips": 18, "fetch": 6, "drive": 2, "words": 3, "later": 1}
PRIORITIES = {0: 80, -1: 4, 1: 8, 2: 5, 5: 3}
QUEUE_LENGTH = 24  # at which they wait
RETRY_S = 0.2


class People:
    def __init__(self, client: AsyncClient, seen: Evidence, chance: random.Random) -> None:
        self._client = client
        self._seen = seen
        self._chance = chance

    async def work(self, tasks: int) -> None:
        while len(self._seen.jobs) < tasks:
            await asyncio.sleep(self._chance.uniform(0.05, 0.3))
            with suppress(PilotUnreachableError):
                status = await self._client.status()
                if not status.unconfirmed:
                    room = QUEUE_LENGTH - status.queue_length
                    await asyncio.gather(*(self._give() for _ in range(min(room, 2 * len(PEOPLE)))))

    async def _give(self) -> None:
        """A task whose answer is lost is sent again under its id."""
        number, kind = len(self._seen.jobs) + 1, self._choose(KINDS)
        job = self._seen.jobs[number] = Job(kind, time.monotonic())
        own_session = kind in ("words", "later")
        request = _request(kind, number) | {
            "task_id": str(number),
            "session_id": f"job-{number}" if own_session else self._chance.choice(PEOPLE),
            "priority": self._choose(PRIORITIES),
            "when_busy": "queue",
        }
        while True:
            with suppress(PilotUnreachableError):
                return await self._send(job, request)
            await asyncio.sleep(RETRY_S)

    async def _send(self, job: Job, request: dict[str, Any]) -> None:
        async with aclosing(self._client.submit(**request)) as events:
            async for event in events:
                match event.body:
                    case Accepted() if job.kind != "later":
                        job.task_id = event.task_id
                        break
                    case Finished(result) if job.kind == "later":
                        found = re.search(r"job (\w+):", result.final_text)
                        job.task_id = f"later-{found[1]}" if found else ""
                    case Finished(result) if result.error is ErrorCode.DUPLICATE:
                        job.task_id = event.task_id
        job.heard = time.monotonic()

    def _choose(self, weights: dict[Any, int]) -> Any:
        return self._chance.choices(list(weights), list(weights.values()))[0]


def _request(kind: str, number: int) -> dict[str, Any]:
    match kind:
        case "grip":
            return {"call": "grip", "arguments": {"order": f"{number}.1:0.002"}}
        case "drive":
            return {"call": "drive", "arguments": {"order": f"{number}.0:0.3"}}
        case "words":
            return {"text": f"job {number}"}
        case "later":
            return {"call": "schedule", "arguments": {"task": f"job {number}", "in_s": 1}}
    return {"routine": kind, "arguments": {"job": number}}
