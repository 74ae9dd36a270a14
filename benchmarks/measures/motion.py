"""From an instruction to the first motion, while the model writes a plan of five steps."""

from __future__ import annotations

import itertools
import time
from statistics import median

from benchmarks.rig.bench import Agent, Bench
from benchmarks.rig.table import Table, at_most, ms, times
from benchmarks.rig.tools import DRIVE, began_at
from robonix_pilot.model.scripted import Call, Say

TOKENS_PER_S = 40
ROOMS = ("kitchen", "office", "bedroom", "hallway", "dock")


def run(bench: Bench) -> list[Table]:
    """Our motion is a goal at the robot's action server. A peer's is a call in its own process."""
    bench.robot("ours")
    pilot, peers = bench.pilot(name="ours"), bench.peers()
    agents: list[Agent] = [pilot, *peers]
    bench.warm_up(*agents)
    plan = Say(*(Call(DRIVE, {"target": room}) for room in ROOMS), tokens_per_s=TOKENS_PER_S)
    seconds: dict[str, list[float]] = {agent.name: [] for agent in agents}
    for _, agent in itertools.product(range(bench.size(5, 1)), agents):
        bench.model.play(plan)
        instructed = time.monotonic()
        agent.run("Visit every room.")
        seconds[agent.name].append(
            min(map(began_at, bench.model.exchanges[1].results)) - instructed
        )
    medians = {name: median(samples) for name, samples in seconds.items()}
    best = min((peer.name for peer in peers), key=medians.__getitem__, default=pilot.name)
    rows = [[name, ms(one), times(one / medians[best])] for name, one in medians.items()]
    target = at_most(f"ours over {best}'s", medians[pilot.name] / medians[best], 1 / 3)
    title = f"Instruction to first motion, five steps at {TOKENS_PER_S} tokens/s"
    return [Table(title, ["Agent", "Median", f"Over {best}"], rows, [target] if peers else [])]
