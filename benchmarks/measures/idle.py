"""The CPU that a pilot and its executor use between tasks, with and without a camera."""

from __future__ import annotations

import time

from benchmarks.rig.bench import Bench
from benchmarks.rig.table import Table, Target


def run(bench: Bench) -> list[Table]:
    pilots = [bench.pilot(), bench.pilot(*bench.camera(), "--camera-wait-s", "30")]
    bench.warm_up(*pilots)
    without, seeing = (exchange.size for exchange in bench.model.exchanges)
    if seeing < without + 2000:
        raise pilots[1].child.failure("the model was sent no picture")
    seconds = bench.size(20, 1)
    before = [pilot.child.cpu_s() for pilot in pilots]
    time.sleep(seconds)
    off, on = (100 * (p.child.cpu_s() - b) / seconds for p, b in zip(pilots, before, strict=True))
    return [
        Table(
            f"Idle CPU of pilot and executor, over {seconds} s after a task",
            ["Camera", "Share of one core"],
            [["none", f"{off:.2f}%"], ["720p at 30 Hz", f"{on:.2f}%"]],
            [
                Target(f"the camera adds {on - off:.2f} points, for a target of 1", on - off <= 1),
                Target(f"with it the use is {on:.2f}%, for an aim of under 3%", on < 3),
            ],
        )
    ]
