"""An operator who pauses, moves, cancels, reloads and stops, and a computer that crashes."""

from __future__ import annotations

import asyncio
import random
import signal
import time
from contextlib import suppress

from benchmarks.queue.evidence import Evidence, Halt
from benchmarks.queue.rig import Rig
from robonix_pilot.client import PilotError

ACTS = {"pause": 30, "move": 25, "cancel": 10, "reload": 20, "stop": 7, "kill": 6}
BETWEEN_S = (0.5, 4.0)
WATCH_S = 1.5  # after a stop or a restart, before anything is resumed
VOUCH_AFTER_S = 3.0


class Meddler:
    def __init__(self, rig: Rig, seen: Evidence, chance: random.Random) -> None:
        self._rig, self._client = rig, rig.client
        self._seen = seen
        self._chance = chance

    async def work(self, done: asyncio.Future[None]) -> None:
        while not done.done():
            await asyncio.sleep(self._chance.uniform(*BETWEEN_S))
            (act,) = self._chance.choices(list(ACTS), list(ACTS.values()))
            with suppress(PilotError):  # the task may have ended meanwhile
                await getattr(self, f"_{act}")()
                self._seen.acts[act] += 1
            await self.resume()

    async def resume(self) -> None:
        """All that is held or paused, once the robot is seen to stand."""
        vouch_at = time.monotonic() + VOUCH_AFTER_S
        while (await self._client.status()).unconfirmed:
            if time.monotonic() > vouch_at:
                await self._client.clear_stop()
                self._seen.acts["clear an unconfirmed stop"] += 1
            await asyncio.sleep(0.1)
        for halt in self._seen.halts[-1:]:
            halt.resumed = min(halt.resumed, time.monotonic())
        await self._client.manage_routines(paused=False)
        await self._client.manage_queue(resume_all=True)

    async def _some_task(self, among_the_first: int = 100) -> str:
        if not (entries := await self._client.queue()):
            raise PilotError("the queue is empty")
        return self._chance.choice(entries[:among_the_first]).task_id

    async def _pause(self) -> None:
        await self._client.manage_queue(pause=await self._some_task(among_the_first=2))
        await asyncio.sleep(self._chance.uniform(0, 0.5))

    async def _move(self) -> None:
        await self._client.manage_queue(
            move=await self._some_task(), before=await self._some_task()
        )

    async def _cancel(self) -> None:
        await self._client.manage_queue(cancel=await self._some_task())

    async def _reload(self) -> None:
        with self._rig.routines_file.open("a") as routines:
            routines.write(f"  - {{name: new_{self._seen.acts['reload']}, program: beep()}}\n")
        try:
            await self._client.reload()
        except PilotError as error:
            self._seen.crashes.append(f"a good reload was refused: {error}")

    async def _stop(self) -> None:
        self._seen.halts.append(halt := Halt("stop", time.monotonic()))
        await self._client.stop()
        halt.settled = time.monotonic()
        await asyncio.sleep(WATCH_S)

    async def _kill(self) -> None:
        self._seen.halts.append(halt := Halt("kill", time.monotonic()))
        await self._rig.processes["pilot"].end(signal.SIGKILL)
        await self._rig.ready()
        halt.settled = time.monotonic()
        await asyncio.sleep(WATCH_S)
