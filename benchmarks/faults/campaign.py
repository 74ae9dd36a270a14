"""Episode after episode: strike, heal, and wait until a task succeeds again."""

from __future__ import annotations

import asyncio
import contextlib
import random
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.faults.approver import Approver
from benchmarks.faults.evidence import Episode, Evidence, Fault
from benchmarks.faults.faults import Blow, deal, strike
from benchmarks.faults.hosts import Hosts
from benchmarks.faults.rig import Rig
from benchmarks.faults.ros_client import connected
from benchmarks.faults.stop_routes import StopRoutes
from benchmarks.faults.user import User
from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel

PATIENCE_S = 60.0
LOOK_S = 0.02


async def run(
    folder: Path,
    hosts: Hosts | None,
    faults: Sequence[str],
    *,
    seed: int,
    tasks: int,
    episodes: int,
    operator_s: float,
) -> Evidence:
    """Go on until both counts are reached, or the system does not recover."""
    seen, namespace = Evidence(), f"/faults_{uuid.uuid4().hex[:8]}"
    async with contextlib.AsyncExitStack() as exits:
        ros = exits.enter_context(connected(namespace, seen))
        rig = Rig(folder, hosts, namespace, seen)
        exits.push_async_callback(rig.close)
        client = await exits.enter_async_context(AsyncClient(rig.address))
        channel = Channel(rig.address, Access())
        exits.push_async_callback(channel.close)
        chance = random.Random(f"tasks {seed}")
        user = User(client, StopRoutes(client, channel, ros, seen, chance), ros, seen, chance)
        exits.callback(asyncio.create_task(Approver(client, seen, chance).work()).cancel)
        working = asyncio.create_task(user.work())
        exits.callback(working.cancel)

        if not await _until(lambda: user.sender.last_success > 0, PATIENCE_S):
            seen.episodes.append(Episode((), None))
        for blows in deal(faults, random.Random(f"faults {seed}")):
            enough = len(seen.jobs) >= tasks and len(seen.episodes) >= episodes
            if enough or (seen.episodes and seen.episodes[-1].recovery_s is None):
                break
            episode = await _recovery(await _strike(rig, user, blows), user, operator_s)
            seen.episodes.append(episode)
            print(f"{len(seen.jobs):5} tasks  {_told(episode)}", file=sys.stderr)
        user.leaving = True
        await working
        await _outlast_tasks_for_later(seen)
        await user.stops.stop(route="Control")
        for entry in await client.queue():  # what is held, so that each task has its end
            await client.stop(entry.task_id, session_id=entry.session_id)
    rig.collect()
    return seen


async def _outlast_tasks_for_later(seen: Evidence) -> None:
    """One that was wrongly kept shows only at its time."""
    times = [job.later.not_before for job in seen.jobs.values() if job.later]
    await asyncio.sleep(max(times, default=0.0) + 1.0 - time.monotonic())


async def _strike(rig: Rig, user: User, blows: Sequence[Blow]) -> tuple[Fault, ...]:
    if blows[0].aimed:
        with contextlib.suppress(asyncio.TimeoutError):
            job = await asyncio.wait_for(user.long_drive(), PATIENCE_S)
            await _until(lambda: any(deed.job == job for deed in rig.deeds()[-3:]), 5.0)
    return tuple(await asyncio.gather(*(strike(rig, user, blow) for blow in blows)))


async def _recovery(faults: tuple[Fault, ...], user: User, operator_s: float) -> Episode:
    healed, cleared = time.monotonic(), ""

    def recovered() -> bool:
        return user.sender.last_success > healed

    if not await _until(recovered, operator_s):
        with contextlib.suppress(PilotUnreachableError):
            answer = await user.clear_stop()
            cleared = answer if answer.startswith("cleared") else ""
        if not await _until(recovered, PATIENCE_S):
            return Episode(faults, None, cleared)
    return Episode(faults, time.monotonic() - healed, cleared)


async def _until(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition() and time.monotonic() < deadline:  # noqa: ASYNC110 - a file has no event
        await asyncio.sleep(LOOK_S)
    return condition()


def _told(episode: Episode) -> str:
    if episode.recovery_s is None:
        return f"{episode}: no recovery"
    return f"{episode}: back in {episode.recovery_s:.1f} s {episode.cleared}".rstrip()
