"""From publishing an abort, to the cancel request at the robot's action server."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from statistics import median

from rclpy.action import ActionClient
from std_msgs.msg import String

from benchmarks.rig.bench import Bench
from benchmarks.rig.child import Child
from benchmarks.rig.robot import FAR
from benchmarks.rig.table import Table, Target, at_most, ms, percentile
from benchmarks.rig.tools import DRIVE
from robonix_pilot.action import SimNavigate
from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.msg import Status

WARM_UP = 3
PAUSE_S = (0.02, 0.055)  # spread over one frame of the camera, and several of the model's tokens


def run(bench: Bench) -> list[Table]:
    """Each trial times both, while the same reply streams to the pilot and both robots drive."""
    robot = bench.robot("ours", "relay")
    pilot = bench.pilot(*bench.camera(), name="ours")
    relay = Relay(bench)
    bench.warm_up(pilot)
    pauses = random.Random(0)

    def latency(publish: Callable[[], None]) -> float:
        time.sleep(pauses.uniform(*PAUSE_S))
        published = time.monotonic()
        publish()
        return float(robot.expect("cancelled")[1]) - published

    bare, ours = [], []
    for _ in range(WARM_UP + bench.size(300, 2)):
        bench.model.play(Say(Call(DRIVE, {"target": FAR}), "word " * 1000, tokens_per_s=100))
        task_id = pilot.send("Drive far.")
        robot.expect("driving")
        relay.drive(robot)
        bare.append(latency(relay.abort))
        ours.append(latency(pilot.abort))
        if pilot.wait_for_end(task_id).state != Status.STOPPED:
            raise pilot.child.failure("a stop was not confirmed")
    return [_table(bare[WARM_UP:], ours[WARM_UP:])]


class Relay:
    def __init__(self, bench: Bench) -> None:
        namespace, node = f"{bench.namespace}/relay", bench.operator.node
        self._aborts = node.create_publisher(String, f"{namespace}/abort", 10)
        self._goals = ActionClient(node, SimNavigate, f"{namespace}/drive")
        (port,) = bench.helper("relay", namespace).expect("ready")
        bench.helper("relay", namespace, port).expect("ready")
        bench.operator.wait(self._aborts.get_subscription_count, "the relay")
        bench.operator.wait(self._goals.server_is_ready, "the robot")
        self._operator = bench.operator

    def drive(self, robot: Child) -> None:
        self._operator.post(self._goals.send_goal_async, SimNavigate.Goal(room=FAR))
        robot.expect("driving")

    def abort(self) -> None:
        self._aborts.publish(String())


def _table(bare: list[float], ours: list[float]) -> Table:
    p99 = percentile(ours, 0.99)
    return Table(
        f"Abort to cancel request, {len(ours)} trials",
        ["Path", "Median", "p90", "p99", "Worst"],
        [
            [name, ms(median(one)), *(ms(percentile(one, share)) for share in (0.9, 0.99, 1))]
            for name, one in (("robonix-pilot", ours), ("bare relay", bare))
        ],
        [
            at_most("the median over the relay's", median(ours) / median(bare), 1.4),
            at_most("p99 over the relay's", p99 / percentile(bare, 0.99), 5),
            Target(f"p99 is {ms(p99)}, for an aim of under 25 ms", p99 < 0.025),
        ],
    )
