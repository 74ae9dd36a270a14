"""Memory, threads and round time over many tasks, while triggers fire.

Each task has a new session, and one guarded call with side effects.
"""

from __future__ import annotations

from statistics import median

from benchmarks.rig.bench import Bench
from benchmarks.rig.launch import GUARDED
from benchmarks.rig.rounds import Series, time_task
from benchmarks.rig.table import Table, at_most, ms
from benchmarks.rig.tools import INSTANT_READ, INSTANT_WRITE
from robonix_pilot.client import Client

PROGRAM = f"{INSTANT_READ}(target='x')"
ROUTINES = [
    {"name": "often", "every_s": 1, "when_busy": "wait", "program": PROGRAM},
    {"name": "never", "when": "state.battery.data < 1", "program": PROGRAM},
]


def run(bench: Bench) -> list[Table]:
    bench.battery("ours")
    bench.warm_up(
        pilot := bench.pilot(name="ours", policy=GUARDED, routines={"routines": ROUTINES})
    )
    client = bench.enter_context(Client(pilot.address))

    def do(text: str) -> None:
        if not (result := client.run(text, session_id=f"s{done}")).succeeded:
            raise pilot.child.failure(result.message)

    total = bench.size(10_000, 10)
    marks = [total // 10, total // 2, total]
    rows, sizes, seconds = [], [], []
    for done in range(1, total + 1):
        seconds += time_task(bench.model, Series(do, INSTANT_WRITE), 1)
        if done in marks:
            ours = pilot.child.processes()[:2]  # without a sandbox that happens to be running
            sizes.append(sum(one.memory_info().rss for one in ours) / 1e6)
            threads = sum(one.num_threads() for one in ours)
            fired = len(client.tasks(session_id="routines", last=1000))
            rows.append(
                [
                    f"{done:,}",
                    str(fired),
                    f"{sizes[-1]:.1f} MB",
                    str(threads),
                    ms(median(seconds[-500:])),
                ]
            )
    target = at_most(
        f"memory after {total:,} tasks, over that after {marks[0]:,},", sizes[-1] / sizes[0], 1.05
    )
    header = ["Tasks", "Firings", "Pilot and executor", "Threads", "Median round"]
    return [Table("A long run", header, rows, [target])]
