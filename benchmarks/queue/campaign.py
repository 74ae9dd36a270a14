"""Many tasks from several people and triggers, while an operator meddles."""

from __future__ import annotations

import asyncio
import dataclasses
import json
import random
import re
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults.evidence import BEEP
from benchmarks.queue.evidence import Evidence
from benchmarks.queue.judges import JUDGES, SUCCEEDED, is_drive
from benchmarks.queue.meddler import Meddler
from benchmarks.queue.people import People
from benchmarks.queue.rig import Rig, running
from robonix_pilot.journal.reader import read_journal

DRAIN_S = 120.0
SHOWN = 5


async def run(folder: Path, tasks: int, seed: int) -> int:
    """Prints the report, and returns the number of violations."""
    seen, chance, began = Evidence(), random.Random(seed), time.monotonic()
    async with running(folder) as rig:
        people = asyncio.ensure_future(People(rig.client, seen, chance).work(tasks))
        meddler = Meddler(rig, seen, chance)
        await asyncio.gather(people, meddler.work(people))
        await _drain(rig, meddler)
    _collect(rig, seen)
    shown = dataclasses.asdict(dataclasses.replace(seen, acts=Counter()))
    (folder / "evidence.json").write_text(json.dumps(shown, indent=1))
    print(f"Seed {seed}, {(time.monotonic() - began) / 60:.1f} minutes\n")
    return _report(seen)


async def _drain(rig: Rig, meddler: Meddler) -> None:
    """What is still there at the deadline counts as lost."""
    deadline = time.monotonic() + DRAIN_S
    while any(one.session_id != "routines" for one in await rig.client.queue()):
        if time.monotonic() > deadline:
            return
        await meddler.resume()
        await asyncio.sleep(0.5)
    await rig.client.stop()


def _collect(rig: Rig, seen: Evidence) -> None:
    seen.deeds, seen.crashes = rig.deeds(), seen.crashes + rig.crashes
    for name in ("pilot", "model"):
        if count := (rig.folder / f"{name}.log").read_text(errors="replace").count("Traceback"):
            seen.crashes.append(f"{name}.log has {count} tracebacks")
    jobs, offset = {job.task_id: job for job in seen.jobs.values()}, time.time() - time.monotonic()
    with read_journal(rig.folder / "state") as journal:
        for task in journal.tasks():
            if not task.finished:
                seen.left_open.append(task.task_id)
            elif job := jobs.get(task.task_id):
                job.ending, job.message = f"{task.state.value}/{task.error.value}", task.message
                job.ended = task.finished - offset
            if task.session_id == "routines":
                seen.firings += 1
                seen.beeps_asked += any(one.call.name == BEEP for one in journal.calls(task))


def _report(seen: Evidence) -> int:
    drives = Counter(deed.tag for deed in seen.deeds if deed.event == "started" and is_drive(deed))
    again = sum(count - 1 for tag, count in drives.items() if tag != "0.0")
    print(f"{len(seen.jobs)} tasks of people, and {seen.firings} of triggers")
    print(f"Drives that were made again: {again}")
    print("The operator:", ", ".join(f"{count} {act}" for act, count in sorted(seen.acts.items())))
    endings = Counter(_ending(job.ending, job.message) for job in seen.jobs.values())
    for ending, count in endings.most_common():
        print(f"{count:7}  {ending}")
    print()
    violations = {name: list(judge(seen)) for name, judge in JUDGES.items()}
    for name, found in violations.items():
        print(f"{len(found):7}  {name}", *(f"\n           {one:.300}" for one in found[:SHOWN]))
    return sum(map(len, violations.values()))


def _ending(ending: str, message: str) -> str:
    if ending in ("", SUCCEEDED):
        return "succeeded" if ending else "the pilot did not take it"
    return f"{ending}: {re.sub(r'[{(].*', '', message):.110}"
