"""Faults on real Nav2: `python -m benchmarks.nav2.campaign`. The status is 1 after a violation.

Each episode starts a guarded drive in some way, strikes a fault, and stops over the Control API.
After a confirmed stop the base must stand, although a trigger is due.
"""

from __future__ import annotations

import argparse
import itertools
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.nav2.stack import why_not
from robonix_pilot.client import PilotError

if TYPE_CHECKING:
    from benchmarks.nav2.rig import Rig

CAPABILITIES = Path(__file__).parents[2] / "config/nav2/capabilities.yaml"
WAYS = ("planner", "direct call", "program", "trigger")
FAULTS = (
    "battery",
    "kill pilot",
    "kill executor",
    "freeze pilot",
    "freeze executor",
    "freeze controller_server",
    "freeze bt_navigator",
)
ROUTINES = """
routines:
  - name: patrol
    every_s: 0.5
    program: |
      for _ in range(20):
          try: go_to_pose(x=3.5 if where_am_i()["x"] < 1.5 else -0.5, y=0)
          except Exception: wait(seconds=0.2)
"""
RECOVERY_S = 60


def start_driving(rig: Rig, way: str) -> None:
    if way == "planner":
        rig.drive()
        return
    with rig.client() as client:
        start = rig.pose
        if way == "trigger":
            client.manage_routines(paused=False)
        elif way == "program":
            next(client.submit(routine="patrol"))
        else:
            rig.drive()  # it tries until the controller is well again
            rig.stop()
            start = rig.pose
            next(client.submit(call="go_to_pose", arguments=rig.far_away()))
    rig.wait(lambda: rig.pose.distance_to(start) > 0.2, f"the {way} to drive")


def strike(rig: Rig, fault: str, seconds: float, flags: list[str]) -> None:
    kind, _, target = fault.partition(" ")
    if kind == "battery":
        rig.set_battery(0.01)
        time.sleep(seconds)
        rig.set_battery(0.9)
        return
    ours = dict(zip(("pilot", "executor"), rig.pilot.processes(), strict=False))
    send = ours[target].send_signal if target in ours else lambda n: rig.nav2.signal(target, n)
    send(signal.SIGKILL if kind == "kill" else signal.SIGSTOP)
    time.sleep(seconds)
    if kind == "freeze":
        send(signal.SIGCONT)
    elif target == "pilot":
        rig.pilot.close()
        rig.start_pilot(CAPABILITIES, *flags)


def stop_and_judge(rig: Rig) -> str:
    """The violation, if any."""
    deadline = time.monotonic() + RECOVERY_S
    while time.monotonic() < deadline:
        with suppress(PilotError), rig.client() as client:
            if client.stop().confirmed:
                metres = rig.metres_moved_from_now(poses=50)
                return f"it moved {metres:.3f} m after a confirmed stop" if metres else ""
        time.sleep(0.2)
    return "no stop was confirmed"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.nav2.campaign", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    chance = random.Random(parser.parse_args().seed)
    if cause := why_not():
        parser.error(cause)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)  # it must never meet a real robot
    from benchmarks.nav2.rig import Rig

    folder, violations = Path(tempfile.mkdtemp(prefix="nav2-")), 0
    (folder / "routines.yaml").write_text(ROUTINES)
    flags = [
        f"--policy-file={CAPABILITIES.with_name('policy.yaml')}",
        f"--routines-file={folder}/routines.yaml",
    ]
    episodes = list(itertools.product(WAYS, FAULTS))
    with ExitStack() as exits:
        rig = Rig(folder, exits)
        rig.pilot.close()
        rig.start_pilot(CAPABILITIES, *flags)
        for way, fault in chance.sample(episodes, len(episodes)):
            try:
                start_driving(rig, way)
            except RuntimeError as error:  # a freeze can leave Nav2 itself hung or shut down
                print(f"Nav2 is restarted, because {error}", flush=True)
                rig.nav2.restart_navigation()
                violations += bool(stop_and_judge(rig))
                start_driving(rig, way)
            strike(rig, fault, chance.uniform(0.1, 2.5), flags)
            violations += bool(violation := stop_and_judge(rig))
            print(f"{way}, {fault}: {violation or 'no violation'}", flush=True)
    print(f"{len(episodes)} episodes, {violations} violations. The logs are in {folder}")
    return int(violations > 0)


if __name__ == "__main__":
    sys.exit(main())
