"""Resident memory over many tasks, each in a new session, with one call that has side effects."""

from __future__ import annotations

from benchmarks.rig.bench import Bench
from benchmarks.rig.rounds import Series, time_task
from benchmarks.rig.table import Table, at_most
from benchmarks.rig.tools import INSTANT_WRITE


def run(bench: Bench) -> list[Table]:
    pilot = bench.pilot()
    bench.warm_up(pilot)
    total = bench.size(10_000, 10)
    marks = [total // 10, total // 2, total * 3 // 4, total]
    sizes = {}
    for done in range(1, total + 1):
        time_task(bench.model, Series(pilot.run, INSTANT_WRITE), 1)
        if done in marks:
            sizes[done] = pilot.child.megabytes()
    rows = [
        [f"{done:,}", *(f"{size:.1f} MB" for size in (*both, sum(both)))]
        for done, both in sizes.items()
    ]
    growth = sum(sizes[total]) / sum(sizes[marks[0]])
    target = at_most(f"memory after {total:,} tasks, over that after {marks[0]:,},", growth, 1.05)
    return [Table("Resident memory", ["Tasks", "Pilot", "Executor", "Both"], rows, [target])]
