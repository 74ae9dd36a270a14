"""The abort's time under load, over its time on an idle pilot.

The bare relay is timed in the same trials. It shows what a busy machine costs any program.
`BENCHMARK_DETECTOR_PYTHON` names a Python that has the extra `detector`, if this one has not.
"""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable
from statistics import median

from benchmarks.measures.abort import PAUSE_S, WARM_UP, Relay
from benchmarks.rig.bench import Bench
from benchmarks.rig.child import Child
from benchmarks.rig.pilot import Pilot
from benchmarks.rig.robot import FAR
from benchmarks.rig.table import Table, at_most, ms, times
from benchmarks.rig.tools import DRIVE, INSTANT_READ
from robonix_pilot.client import Client
from robonix_pilot.model.scripted import Call, Received, Say

IDLE, FLOOD, ALL = "idle", "1,000 tasks a second", "4K camera, detector, program, ten consoles"
PROGRAM = f"while True:\n {INSTANT_READ}(target=str(sum(range(1000))))\n wait(seconds=0.05)"


def run(bench: Bench) -> list[Table]:
    robot, relay = bench.robot("plain", "full", "relay"), Relay(bench)
    bench.warm_up(plain := bench.pilot(name="plain"))
    timed = {IDLE: _trials(bench, plain, robot, relay)}
    flood = bench.helper("flood", plain.namespace)
    flood.expect("ready")
    timed[FLOOD] = _trials(bench, plain, robot, relay)
    for process in (flood, plain):
        process.close()
    timed[ALL] = _trials(bench, _with_everything(bench), robot, relay)

    idle = median(timed[IDLE][0])
    rows = [
        [name, ms(median(ours)), times(median(ours) / idle), ms(max(ours)), ms(median(bare))]
        for name, (ours, bare) in timed.items()
    ]
    targets = [
        at_most(f"{name}: the median", median(timed[name][0]) / idle, 2) for name in (FLOOD, ALL)
    ]
    targets.append(at_most("the worst under the flood", max(timed[FLOOD][0]) / idle, 10))
    header = ["Load", "Median", "Over idle", "Worst", "The bare relay's median"]
    return [Table(f"Abort under load, {len(timed[IDLE][0])} trials each", header, rows, targets)]


def _with_everything(bench: Bench) -> Pilot:
    camera = bench.camera("3840", "2160")
    locate = {"image": camera[1], "camera_info": f"{bench.namespace}/info"}
    locate["optical_frame"] = "map"  # so that it needs no TF
    locate |= {"keep_looking": {"every_s": 0.1, "for": ["chair"]}}
    if python := os.environ.get("BENCHMARK_DETECTOR_PYTHON"):
        locate["detector"] = {"python": python}
    pilot = bench.pilot(
        *(
            *camera,
            "--turn-max-program-calls=10000",
            "--turn-program-cpu-s=600",
            "--camera-wait-s=10",
        ),
        name="full",
        capabilities=[{"name": "locate", "description": "Locate.", "locate": locate}],
        routines={"routines": [{"name": "work", "program": PROGRAM}]},
    )
    bench.warm_up(pilot)
    client = bench.enter_context(Client(pilot.address))
    if "in view" not in (detail := client.call("locate", what="unicorn").calls[0].detail):
        raise RuntimeError(f"the detector does not work: {detail}")
    next(client.submit(routine="work", session_id="program"))
    bench.helper("viewers", bench.console(pilot.address)[1], "10").expect("ready")
    return pilot


def _trials(
    bench: Bench, pilot: Pilot, robot: Child, relay: Relay
) -> tuple[list[float], list[float]]:
    pauses, ours, bare = random.Random(0), [], []

    def reply(request: Received) -> Say:
        asked = "Drive far." in request.user_texts[0]
        return Say(Call(DRIVE, {"target": FAR})) if asked else Say("Done.")

    def latency(publish: Callable[[], None]) -> float:
        time.sleep(pauses.uniform(*PAUSE_S))
        published = time.monotonic()
        publish()
        return float(robot.expect("cancelled")[1]) - published

    bench.model.follow(reply)
    with Client(pilot.address) as client:
        for number in range(WARM_UP + bench.size(30, 2)):
            session = f"{pilot.namespace}-{time.monotonic()}-{number}"
            events = client.submit("Drive far.", session_id=session)
            next(events)
            robot.expect("driving")
            relay.drive(robot)
            bare.append(latency(relay.abort))
            ours.append(latency(lambda session=session: pilot.abort(session)))
            list(events)
    return ours[WARM_UP:], bare[WARM_UP:]
