"""The time per round late in a long session, and with ten times the capabilities."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.rig.bench import TOOLS, Bench
from benchmarks.rig.rounds import ROUNDS_A_TASK, Series, take_turns, time_task
from benchmarks.rig.table import Table, at_most, ms, times
from benchmarks.rig.tools import INSTANT_READ, INSTANT_WRITE

MANY = 300
ROOM_FOR_MANY = ("--vlm-max-tools", "0")  # by default the pilot keeps to what OpenAI takes


def run(bench: Bench) -> list[Table]:
    pilot, large, peers = bench.pilot(), bench.pilot(*ROOM_FOR_MANY, tools=MANY), bench.peers(MANY)
    bench.warm_up(pilot, large, *peers)
    rounds, tasks = bench.size(ROUNDS_A_TASK, 2), bench.size(25, 1)
    in_long_session = partial(pilot.run, session_id="long")
    for _ in range(tasks):
        time_task(bench.model, Series(in_long_session, INSTANT_READ), rounds)
    late = f"from round {tasks * rounds:,} of a session"
    size = f"a request of {bench.model.exchanges[-1].size // 1000} kB"
    cases: dict[str, Callable[[str], None]] = {
        f"{TOOLS} capabilities, a new session": pilot.run,
        f"{late} ({size})": in_long_session,
        f"{MANY} capabilities": large.run,
    }
    ours = {
        case: (Series(run_task, INSTANT_READ), Series(run_task, INSTANT_WRITE))
        for case, run_task in cases.items()
    }
    every = [series for pair in ours.values() for series in pair]
    take_turns(bench.model, every, bench.size(4, 1), rounds)
    theirs = {peer.name: Series(peer.run, INSTANT_WRITE) for peer in peers}
    take_turns(bench.model, list(theirs.values()), 1, rounds)

    base_read, base_write = (median(series.seconds) for series in every[:2])
    rows, targets = [], []
    for case, pair in ours.items():
        read, write = (median(series.seconds) for series in pair)
        rows.append([case, ms(read), times(read / base_read), ms(write), times(write / base_write)])
        ratio = max(read / base_read, write / base_write)
        targets.append(at_most(f"{case}: the larger ratio", ratio, 2))
    for name, series in theirs.items():
        one = median(series.seconds)
        rows.append([f"{name}, {MANY} tools", "", "", ms(one), times(one / base_write)])
    header = ["Case", "Read-only", "Ratio", "Side effects", "Ratio"]
    return [Table("Median time per round, at scale", header, rows, targets[1:])]
