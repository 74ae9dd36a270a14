"""Sixteen pilots in namespaces, with one model server: are they apart, and what does each cost?"""

from __future__ import annotations

import time
from collections.abc import Sequence
from statistics import mean

from benchmarks.rig.bench import Bench
from benchmarks.rig.child import Child
from benchmarks.rig.pilot import Pilot
from benchmarks.rig.robot import FAR
from benchmarks.rig.rounds import ROUNDS_A_TASK
from benchmarks.rig.table import Table, Target, ms
from benchmarks.rig.tools import DRIVE, INSTANT_WRITE
from robonix_pilot.model.scripted import Call, Received, Say
from robonix_pilot.msg import Event, Status

SHARED_ID = "same"  # every pilot gets the same task and session id, so only namespaces part them


def run(bench: Bench) -> list[Table]:
    names = [f"robot{number:02}" for number in range(bench.size(16, 2))]
    robot = bench.robot(*names)
    pilots = [bench.pilot(name=name) for name in names]
    bench.warm_up(*pilots)
    start_s = time.monotonic() - pilots[0].child.spawned
    idle = _idle_share(pilots, bench.size(10, 1))
    rounds_per_s, cpu_a_round = _work_at_once(bench, pilots)
    rows = [
        ["All started, and one task done by each", f"{start_s:.1f} s"],
        ["Resident memory, each", f"{mean(sum(p.child.megabytes()) for p in pilots):.0f} MB"],
        [
            "Proportional memory, each",
            f"{mean(sum(p.child.megabytes('pss')) for p in pilots):.0f} MB",
        ],
        ["Idle CPU, each", f"{idle:.2%} of a core"],
        ["CPU for a round with side effects", ms(cpu_a_round)],
        ["Rounds of all together, at full speed", f"{rounds_per_s:.0f} a second"],
    ]
    title = f"{len(pilots)} pilots, each with its executor"
    return [Table(title, ["Measure", "Value"], rows, _kept_apart(bench, robot, pilots))]


def _cpu_s(pilots: Sequence[Pilot]) -> float:
    return sum(pilot.child.cpu_s() for pilot in pilots)


def _idle_share(pilots: Sequence[Pilot], seconds: float) -> float:
    before = _cpu_s(pilots)
    time.sleep(seconds)
    return (_cpu_s(pilots) - before) / seconds / len(pilots)


def _work_at_once(bench: Bench, pilots: Sequence[Pilot]) -> tuple[float, float]:
    rounds = bench.size(ROUNDS_A_TASK, 2)

    def reply(request: Received) -> Say:
        done = sum(message["role"] == "tool" for message in request.messages)
        return Say(Call(INSTANT_WRITE, {"target": f"part {done}"}) if done < rounds else "Done.")

    bench.model.follow(reply)
    cpu_before, began = _cpu_s(pilots), time.monotonic()
    for pilot, task_id in [(pilot, pilot.send("Go through the parts.")) for pilot in pilots]:
        pilot.wait_for_success(task_id)
    total = rounds * len(pilots)
    return total / (time.monotonic() - began), (_cpu_s(pilots) - cpu_before) / total


def _kept_apart(bench: Bench, robot: Child, pilots: Sequence[Pilot]) -> list[Target]:
    """All drive at once, each told its own name by the model. Then they are stopped one by one."""
    heard = [pilot.listen() for pilot in pilots]
    drive = Call(DRIVE, {"target": FAR})
    bench.model.follow(lambda request: Say(request.instruction.split()[0], drive))
    for pilot in pilots:
        pilot.send(pilot.namespace, SHARED_ID, SHARED_ID)
    for _ in pilots:
        robot.expect("driving")
    right_stops = 0
    for pilot in pilots:
        aborted = time.monotonic()
        pilot.abort()
        namespace, cancelled = robot.expect("cancelled")
        stopped = pilot.wait_for_end(SHARED_ID).state == Status.STOPPED
        right_stops += stopped and namespace == pilot.namespace and float(cancelled) > aborted
    bench.operator.wait(lambda: all(_own(e)[-1].kind == Event.FINISHED for e in heard), "events")
    right_events = sum(map(_only_of, pilots, map(_own, heard)))
    count = len(pilots)
    return [
        Target(
            f"{right_stops} of {count} aborts stopped their own robot alone", right_stops == count
        ),
        Target(
            f"{right_events} of {count} topics had their own events alone", right_events == count
        ),
    ]


def _own(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if event.task_id == SHARED_ID]


def _only_of(pilot: Pilot, events: Sequence[Event]) -> bool:
    words = [event.text for event in events if event.kind in (Event.ACCEPTED, Event.TEXT_CHUNK)]
    whole = [event.sequence for event in events] == list(range(len(events)))
    return whole and words == [pilot.namespace, pilot.namespace]
