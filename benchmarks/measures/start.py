"""The time to start, and the memory after one task. Ours counts both of its processes."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

from benchmarks.rig.bench import Agent, Bench
from benchmarks.rig.pilot import Pilot
from benchmarks.rig.plain_pilot import PlainPilot
from benchmarks.rig.rounds import Series, time_task
from benchmarks.rig.table import Table, at_most
from benchmarks.rig.tools import INSTANT_WRITE
from robonix_pilot.client import Client

RIVAL = "rai-core"
NO_DISCOVERY = "the same, with the task sent over gRPC"


class Start(NamedTuple):
    ready_s: float
    first_call_s: float  # the pilot goes on loading after it is ready, so this is the fairer time
    rss: float
    pss: float
    largest_rss: float


def run(bench: Bench) -> list[Table]:
    starters: dict[str, Callable[[], Agent]] = {
        Pilot.name: bench.pilot,
        NO_DISCOVERY: bench.pilot,
        PlainPilot.name: bench.plain_pilot,
    }
    starters |= {name: partial(bench.peer, name) for name in bench.peer_names}
    runs: dict[str, list[Start]] = {name: [] for name in starters}
    for _, name in itertools.product(range(bench.size(7, 1)), starters):
        runs[name].append(_start(bench, starters[name](), over_grpc=name == NO_DISCOVERY))
    medians = {name: Start(*map(median, zip(*one, strict=True))) for name, one in runs.items()}
    header = ["Agent", "Ready", "First call done", "Resident", "Proportional", "Largest process"]
    rows = [
        [name, *(f"{one:.2f} s" for one in start[:2]), *(f"{one:.0f} MB" for one in start[2:])]
        for name, start in medians.items()
    ]
    targets = [
        at_most(f"{name}: {what.lower()}, over {RIVAL}'s,", ours / theirs, 1)
        for name in (Pilot.name, PlainPilot.name)
        for what, ours, theirs in zip(
            header[1:4], medians[name], medians.get(RIVAL, ()), strict=False
        )
    ]
    return [Table("Start and memory", header, rows, targets)]


def _start(bench: Bench, agent: Agent, *, over_grpc: bool) -> Start:
    agent.wait_until_ready()
    ready = time.monotonic()
    if over_grpc and isinstance(agent, Pilot):  # a sender on a topic waits for DDS discovery
        with Client(agent.address) as client:
            time_task(bench.model, Series(client.run, INSTANT_WRITE), 1)
    else:
        time_task(bench.model, Series(agent.run, INSTANT_WRITE), 1)
    child = agent.child
    sizes = sum(child.megabytes()), sum(child.megabytes("pss")), max(child.megabytes())
    agent.close()
    return Start(ready - child.spawned, bench.model.exchanges[1].asked - child.spawned, *sizes)
