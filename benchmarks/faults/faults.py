"""The faults: which there are, how they are dealt, and how each is done."""

from __future__ import annotations

import asyncio
import random
import signal
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.faults.evidence import Fault
from benchmarks.faults.rig import Rig
from benchmarks.faults.user import User

PROCESSES = ("model", "atlas", "executor", "robot", "pilot")
CATALOGUE = (
    *(f"{kind}-{target}" for target in PROCESSES for kind in ("kill", "freeze", "restart")),
    *("cut-link", "cut-link", "cut-link", "fill-disk", "fill-disk"),
    *("delay-tasks", "delay-tasks", "delay-tasks", "lose-writes", "lose-writes"),
)
NEED_HOSTS = ("cut-link", "fill-disk", "lose-writes")
LOST_WRITES_DUE_S = 8.0  # after the restart
PAIRED = 0.3  # the share of episodes with two faults
AIMED = 0.25  # the share that wait for a long drive; two thirds of the cuts do


@dataclass(frozen=True)
class Blow:
    kind: str
    target: str
    after_s: float
    for_s: float  # a kill or a restart lasts until the process has ended
    aimed: bool


def deal(names: Sequence[str], chance: random.Random) -> Iterator[tuple[Blow, ...]]:
    """Episodes without end. Every fault leads one before any leads another."""
    while True:
        for name in chance.sample(names, len(names)):
            first, second = _blow(name, chance), _blow(chance.choice(names), chance)
            yield (first, second) if chance.random() < PAIRED and _fit(first, second) else (first,)


async def strike(rig: Rig, user: User, blow: Blow) -> Fault:
    await asyncio.sleep(blow.after_s)
    began = time.monotonic()
    if blow.kind == "delay":
        await _delay_tasks(rig, user, blow)
    elif blow.kind == "lose":
        await _lose_writes(rig, user, blow)
    elif blow.target in PROCESSES:
        process = rig.processes[blow.target]
        if blow.kind == "freeze":
            process.send(signal.SIGSTOP)
            await asyncio.sleep(blow.for_s)
            process.send(signal.SIGCONT)
        else:
            await process.end(signal.SIGKILL if blow.kind == "kill" else signal.SIGTERM)
    else:
        assert rig.hosts
        with rig.hosts.link_cut() if blow.kind == "cut" else rig.hosts.disk_full():
            await asyncio.sleep(blow.for_s)
    return Fault(blow.kind, blow.target, began, time.monotonic())


async def _delay_tasks(rig: Rig, user: User, blow: Blow) -> None:
    """A paused pilot cannot discover a new publisher, so the stop overtakes its tasks."""
    pilot = rig.processes["pilot"]
    pilot.send(signal.SIGSTOP)
    await user.send_undiscovered()
    await asyncio.sleep(blow.for_s if blow.aimed else min(blow.for_s, 0.2))
    pilot.send(signal.SIGCONT)
    await user.stops.stop(route="Control")


async def _lose_writes(rig: Rig, user: User, blow: Blow) -> None:
    """A task for later is cancelled on a full disk, and the pilot ends before it can write."""
    assert rig.hosts
    await user.stops.resume_triggers()
    job = await user.later.set(LOST_WRITES_DUE_S)
    with rig.hosts.disk_full():
        await user.later.cancel(job)
        await asyncio.sleep(min(blow.for_s, 1.0))
        await rig.processes["pilot"].end(signal.SIGKILL if blow.aimed else signal.SIGTERM)


def _blow(name: str, chance: random.Random) -> Blow:
    kind, target = name.split("-")
    aimed = chance.random() < (2 / 3 if kind == "cut" else AIMED)
    # The longest outlast the pilot's patience with a silent executor, and with a stop.
    for_s = 0.1 * 70 ** chance.random()
    if kind == "cut" and aimed:
        for_s = max(for_s, 2.2)
    return Blow(kind, target, chance.uniform(0, 0.6 if aimed else 1.2), for_s, aimed)


def _fit(first: Blow, second: Blow) -> bool:
    """Two faults go together unless they need the same process, or the same disk."""
    pair = (first, second)
    if any(blow.kind == "lose" for blow in pair):
        return False
    ends_a_writer = any(b.kind != "freeze" and b.target in ("pilot", "executor") for b in pair)
    targets = {"pilot" if blow.kind == "delay" else blow.target for blow in pair}
    return len(targets) == 2 and not (ends_a_writer and any(blow.kind == "fill" for blow in pair))
