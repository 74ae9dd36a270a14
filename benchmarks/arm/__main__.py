"""Abort real motions at seeded random moments, by the pilot and by a bare action client.

Run it from the repository's root. The exit status is 1 after a false "stopped" of the pilot.
"""

from __future__ import annotations

import argparse
import os
import random
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.arm.cases import CASES, Abort
from benchmarks.arm.stack import Setup, why_not
from benchmarks.rig.table import Table, Target, ms, percentile

PILOT, BARE = "the pilot", "a bare client"


def row(aborts: list[Abort]) -> list[str]:
    rests = [one.rest_s for one in aborts if one.rest_s is not None]
    stops = [one.stopped_s for one in aborts if one.stopped_s is not None]
    counts = len(aborts), len(stops), sum(one.ran_on for one in aborts)
    return [
        *map(str, counts),
        str(sum(one.radians_after > 0 for one in aborts)),
        f"{max(one.radians_after for one in aborts):.3f}",
        *([ms(statistics.median(rests)), ms(percentile(rests, 0.95))] if rests else ["-", "-"]),
        ms(statistics.median(stops)) if stops else "-",
    ]


def table(aborts: dict[tuple[str, str], list[Abort]]) -> Table:
    header = ["Abort", "By", "Aborts", 'Said "stopped"', "Moving 1 s later"]
    header += ['Moved after "stopped"', "Most, rad", "To rest, median", "p95", 'To "stopped"']
    ours = [one for (_, who), some in aborts.items() if who == PILOT for one in some]
    target = Target('no false "stopped"', not any(one.radians_after for one in ours))
    return Table("An arm", header, [[*key, *row(some)] for key, some in aborts.items()], [target])


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.arm", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--aborts", type=int, default=18, help="in each row [%(default)s]")
    options = parser.parse_args()
    if options.aborts < 1:
        parser.error("--aborts must be at least 1")
    if cause := why_not():
        parser.error(cause)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)  # it must never meet a real robot
    from benchmarks.arm.rig import Rig
    from benchmarks.arm.trial import abort, without_approvals

    folder, chance = Path(tempfile.mkdtemp(prefix="arm-")), random.Random(options.seed)
    print(f"The logs are in {folder}", file=sys.stderr)
    aborts = {(case.name, who): list[Abort]() for case in CASES for who in (PILOT, BARE)}
    with ExitStack() as exits:
        rig = Rig(folder, exits, Setup())
        rig.start_pilot(without_approvals(folder))
        for case in CASES * options.aborts:
            delay_s = chance.uniform(0, case.latest_s)
            for who in chance.sample((PILOT, BARE), 2):
                aborts[case.name, who].append(one := abort(rig, case, delay_s, bare=who == BARE))
                print(case.name, who, f"{delay_s:.3f} s", one, sep="; ", file=sys.stderr)
    result = table(aborts)
    print(result)
    return int(not result.targets[0].met)


if __name__ == "__main__":
    sys.exit(main())
