"""The wait from the end of one task's call to the start of the next one's, by the robot's log."""

from __future__ import annotations

import asyncio
import itertools
import statistics
from contextlib import aclosing
from pathlib import Path

from benchmarks.queue.rig import Rig, running
from robonix_pilot.core.events import CallChanged

LENGTHS = (0, 10, 100, 1000)  # with none, a client sends each task when the last one has ended
SAMPLES = 60
CALL_S = 0.05  # long enough for the new task to be taken in meanwhile

_numbers = itertools.count(1)


async def run(folder: Path) -> None:
    print("| Tasks that wait | In one session | Each in its own |\n|---|---|---|")
    async with running(folder) as rig:
        for length in LENGTHS:
            waits = [await _waits_ms(rig, length, own_sessions=own) for own in (False, True)]
            cells = [f"{statistics.median(w):.1f} ms (p95 {_p95(w):.1f})" for w in waits]
            print(f"| {length} | {' | '.join(cells)} |")


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


async def _waits_ms(rig: Rig, length: int, *, own_sessions: bool) -> list[float]:
    """Whenever a task ends, another is given, so the queue keeps its length."""
    client = rig.client

    async def give(seconds: float, *, wait: bool) -> int:
        number = next(_numbers)
        session = f"s{number}" if own_sessions else "default"
        arguments = {"order": f"{number}.1:{seconds}"}
        stream = client.submit(call="grip", arguments=arguments, session_id=session)
        async with aclosing(stream):
            async for _ in stream:
                if not wait:
                    break
        return number

    await client.stop()  # which pauses the triggers too
    blocker = await _block(rig) if length else None
    numbers = [await give(CALL_S, wait=False) for _ in range(length)]
    if blocker:
        await client.stop(blocker)
    for _ in range(SAMPLES + 1):
        numbers.append(await give(CALL_S, wait=not length))
        while length and (await client.status()).queue_length > length:  # noqa: ASYNC110
            await asyncio.sleep(CALL_S / 2)
    tags = {f"{number}.1" for number in numbers[:SAMPLES]}
    deeds = [deed for deed in rig.deeds() if deed.tag in tags]
    return [1000 * (b.time - a.time) for a, b in itertools.pairwise(deeds) if b.event == "started"]


async def _block(rig: Rig) -> str:
    """A long drive, behind which the queue fills. Returns its id."""
    stream = rig.client.submit(call="drive", arguments={"order": "0.0:25"}, session_id="blocker")
    async with aclosing(stream):
        async for event in stream:
            if isinstance(event.body, CallChanged) and event.body.record.started:
                break
    return event.task_id
