"""Abort real Nav2 drives at seeded random moments, by the pilot and by a bare action client.

Run it from the repository's root. The exit status is 1 after a false "stopped" of the pilot.
"""

from __future__ import annotations

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.nav2.stack import why_not
from benchmarks.rig.table import Table, Target, at_most, ms, percentile

if TYPE_CHECKING:
    from benchmarks.nav2.rig import Rig

EARLY_S = 0.06
LATEST_S = 3.0


@dataclass(frozen=True)
class Abort:
    confirmed: bool  # the pilot said "stopped", or the bare client got its goal's result
    metres_after: float  # in the second after that
    to_zero_s: float | None  # until cmd_vel was zero; None unless the base was moving
    to_reply_s: float


def abort(rig: Rig, delay_s: float, *, bare: bool) -> Abort:
    listed = rig.goal_listed
    if bare:
        handle = rig.navigate(**rig.far_away())
        ended = rig.begin(handle.get_result_async)
    else:
        ended = rig.send(("go_to_pose", rig.far_away()))
    rig.wait(lambda: rig.goal_listed > listed or ended.done(), "the navigator to take the goal")
    time.sleep(max(0, rig.goal_listed + delay_s - time.monotonic()))
    asked, was_moving = time.monotonic(), rig.commanded > rig.zeroed
    if bare:
        rig.begin(handle.cancel_goal_async)
    confirmed = bool(rig.answer(ended)) if bare else rig.stop().success
    replied = time.monotonic()
    metres = rig.metres_moved_from_now()
    to_zero_s = (
        rig.zeroed - asked if was_moving and rig.zeroed > max(asked, rig.commanded) else None
    )
    rig.answer(ended)
    _put_right(rig)
    return Abort(confirmed, metres, to_zero_s, replied - asked)


def _put_right(rig: Rig) -> None:
    from action_msgs.srv import CancelGoal

    from robonix_pilot.msg import Status

    if rig.is_running("follow_path"):
        rig.call("follow_path/_action/cancel_goal", CancelGoal)
    rig.wait(lambda: time.monotonic() - rig.moved > 0.3, "the base to stand")
    rig.wait(lambda: rig.status.state != Status.STOP_UNCONFIRMED, "a late confirmation")


def table(pilot: list[Abort], bare: list[Abort]) -> Table:
    def timed(aborts: list[Abort]) -> list[float]:
        return [one.to_zero_s for one in aborts if one.to_zero_s is not None]

    def moved(aborts: list[Abort], metres: float) -> int:
        return sum(one.confirmed and one.metres_after > metres for one in aborts)

    def row(name: str, aborts: list[Abort]) -> list[str]:
        counts = len(aborts), sum(not one.confirmed for one in aborts)
        counts += moved(aborts, 0), moved(aborts, 0.3), len(timed(aborts))
        times = statistics.median(timed(aborts)), percentile(timed(aborts), 0.95)
        reply_s = statistics.median(one.to_reply_s for one in aborts)
        return [name, *map(str, counts), *map(ms, (*times, reply_s))]

    header = ["", "Aborts", "Unconfirmed", 'Moved after "stopped"', "By over 0.3 m", "Timed"]
    header += ["To zero velocity, median", "p95", 'To "stopped", median']
    ratio = statistics.median(timed(pilot)) / statistics.median(timed(bare))
    targets = [Target('no false "stopped"', not moved(pilot, 0))]
    targets += [at_most("the time to zero velocity", ratio, 1.2)]
    return Table("Nav2", header, [row("The pilot", pilot), row("A bare client", bare)], targets)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.nav2", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--aborts", type=int, default=500, help="by the pilot [%(default)s]")
    options = parser.parse_args()
    if cause := why_not():
        parser.error(cause)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)  # it must never meet a real robot
    from benchmarks.nav2.rig import Rig

    folder, chance = Path(tempfile.mkdtemp(prefix="nav2-")), random.Random(options.seed)
    print(f"The logs are in {folder}", file=sys.stderr)
    pilot: list[Abort] = []
    bare: list[Abort] = []
    with ExitStack() as exits:
        rig = Rig(folder, exits, stock_timeouts=True)
        for number in range(options.aborts):
            delay_s = (
                chance.uniform(EARLY_S, LATEST_S) if number % 2 else chance.uniform(0, EARLY_S)
            )
            clients = [pilot, bare] if number % 4 < 2 else [pilot]  # both, for every other pair
            for aborts in chance.sample(clients, len(clients)):
                aborts.append(abort(rig, delay_s, bare=aborts is bare))
                who = "bare" if aborts is bare else "pilot"
                print(number + 1, who, f"{delay_s:.3f} s", aborts[-1], file=sys.stderr)
    result = table(pilot, bare)
    print(result)
    return int(not result.targets[0].met)


if __name__ == "__main__":
    sys.exit(main())
