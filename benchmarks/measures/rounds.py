"""An agent's own time in a round, with an instant model and instant tools."""

from __future__ import annotations

from statistics import median

from benchmarks.rig.bench import TOOLS, Bench
from benchmarks.rig.launch import CHARGE, GUARDED, GUARDED_AT_ONCE, SERVICE
from benchmarks.rig.rounds import ROUNDS_A_TASK, Series, take_turns
from benchmarks.rig.table import Table, at_most, ms, percentile, times
from benchmarks.rig.tools import INSTANT_READ, INSTANT_WRITE

READ = "robonix-pilot, read-only tool"
GUARD = "the same, with a guard that reads the battery"
AT_ONCE = "the same, with a guard whose reading is instant"
WRITE = "robonix-pilot, tool with side effects"


def run(bench: Bench) -> list[Table]:
    bench.robot("ours")
    pilot, watched, peers = bench.pilot(name="ours"), bench.pilot(), bench.peers()
    bench.battery("guarded")
    guarded = bench.pilot(name="guarded", policy=GUARDED)
    at_once = bench.pilot(tools=TOOLS - 1, policy=GUARDED_AT_ONCE, capabilities=[CHARGE])
    bench.warm_up(pilot, watched, guarded, at_once, *peers)
    watched.listen(raw=True)
    every = {
        READ: Series(pilot.run, INSTANT_READ),
        WRITE: Series(pilot.run, INSTANT_WRITE),
        AT_ONCE: Series(at_once.run, INSTANT_WRITE),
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
        for tool, name, limit in (
            ("a read", READ, 0.5),
            ("a side effect", WRITE, 0.5),
            ("an instant guard", AT_ONCE, 0.6),
            ("a guard on a topic", GUARD, 0.6),
        )
        if peers
    ]
    title = f"Time per round, {TOOLS} capabilities, {len(every[READ].seconds)} rounds"
    return [Table(title, ["Agent", "Median", "p99", f"Over {best}"], rows, targets)]
