"""An agent's own time in a round, with an instant model and instant tools."""

from __future__ import annotations

from statistics import median

from benchmarks.rig.bench import TOOLS, Bench
from benchmarks.rig.launch import GUARDED, SERVICE
from benchmarks.rig.rounds import ROUNDS_A_TASK, Series, take_turns
from benchmarks.rig.table import Table, at_most, ms, percentile, times
from benchmarks.rig.tools import INSTANT_READ, INSTANT_WRITE

READ = "robonix-pilot, read-only tool"
GUARD = "the same, with a guard that reads the battery"
WRITE = "robonix-pilot, tool with side effects"


def run(bench: Bench) -> list[Table]:
    bench.robot("ours")
    pilot, watched, peers = bench.pilot(name="ours"), bench.pilot(), bench.peers()
    bench.battery("guarded")
    guarded = bench.pilot(name="guarded", policy=GUARDED)
    bench.warm_up(pilot, watched, guarded, *peers)
    watched.listen(raw=True)
    every = {
        READ: Series(pilot.run, INSTANT_READ),
        WRITE: Series(pilot.run, INSTANT_WRITE),
        GUARD: Series(guarded.run, INSTANT_WRITE),
        "the same, with a subscriber to `~/events`": Series(watched.run, INSTANT_WRITE),
        "the same, as a ROS service in another process": Series(pilot.run, SERVICE),
        **{peer.name: Series(peer.run, INSTANT_WRITE) for peer in peers},
    }
    take_turns(bench.model, list(every.values()), bench.size(8, 1), bench.size(ROUNDS_A_TASK, 3))
    medians = {name: median(series.seconds) for name, series in every.items()}
    best = min((peer.name for peer in peers), key=medians.__getitem__, default=READ)
    rows = [
        [name, ms(one), ms(percentile(every[name].seconds, 0.99)), times(one / medians[best])]
        for name, one in medians.items()
    ]
    targets = [
        at_most(f"a round with {tool}, over {best}'s,", medians[name] / medians[best], limit)
        for limit in (1, 0.5)
        for tool, name in (("a read", READ), ("a side effect", WRITE), ("a guard", GUARD))
        if peers
    ]
    title = f"Time per round, {TOOLS} capabilities, {len(every[READ].seconds)} rounds each"
    return [Table(title, ["Agent", "Median", "p99", f"Over {best}"], rows, targets)]
