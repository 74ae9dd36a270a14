"""From a reading that breaks a `while`, to the cancel request at the robot's action server."""

from __future__ import annotations

import random
import time
from statistics import median

from benchmarks.rig.bench import Bench
from benchmarks.rig.launch import GUARDED
from benchmarks.rig.robot import FAR
from benchmarks.rig.table import Table, Target, ms
from benchmarks.rig.tools import DRIVE
from robonix_pilot.model.scripted import Call, Say


def run(bench: Bench) -> list[Table]:
    robot, set_charge = bench.robot("ours"), bench.battery("ours")
    bench.warm_up(pilot := bench.pilot(name="ours", policy=GUARDED))
    pauses, seconds = random.Random(0), []
    for _ in range(bench.size(50, 2)):
        bench.model.play(Say(Call(DRIVE, {"target": FAR})))
        task_id = pilot.send("Drive far.")
        robot.expect("driving")
        time.sleep(pauses.uniform(0.05, 0.25))
        fell = time.monotonic()
        set_charge(5.0)
        seconds.append(float(robot.expect("cancelled")[1]) - fell)
        set_charge(100.0)
        pilot.wait_for_end(task_id)
    target = Target(f"the worst is {ms(max(seconds))}, for a target of 300 ms", max(seconds) < 0.3)
    rows = [[ms(median(seconds)), ms(max(seconds))]]
    return [Table(f"A guard's cancel, {len(seconds)} trials", ["Median", "Worst"], rows, [target])]
