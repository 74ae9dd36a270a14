"""Run the fault campaign, from the repository's root. The exit status is 1 after a violation."""

from __future__ import annotations

import argparse
import asyncio
import dataclasses
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults import campaign, hosts
from benchmarks.faults.faults import CATALOGUE, NEED_HOSTS
from benchmarks.faults.judges import JUDGES
from benchmarks.faults.report import report
from benchmarks.faults.rig import keep_to_this_machine

PROGRAM = "benchmarks.faults"


def main() -> int:
    options = _parser().parse_args()
    if not options.unshared and set(options.faults) & set(NEED_HOSTS):
        if cause := hosts.why_not():
            print(f"{PROGRAM}: {', '.join(NEED_HOSTS)} need namespaces: {cause}", file=sys.stderr)
            return 2
        again = [*hosts.unshare(), sys.executable, "-m", PROGRAM, *sys.argv[1:], "--unshared"]
        os.execvp(again[0], again)
    keep_to_this_machine()
    folder = Path(tempfile.mkdtemp(prefix="faults-"))
    print(f"The logs are in {folder}", file=sys.stderr)
    state = folder / "state"
    state.mkdir()
    began = time.monotonic()
    with ExitStack() as exits:
        running = campaign.run(
            folder,
            hosts.Hosts(exits, state) if options.unshared else None,
            options.faults,
            seed=options.seed,
            tasks=options.tasks,
            episodes=options.episodes,
            operator_s=options.operator_s,
        )
        seen = asyncio.run(running)
        if options.unshared:
            shutil.copytree(state, folder / "state-copy")  # the small disk is about to vanish
    (folder / "evidence.json").write_text(json.dumps(dataclasses.asdict(seen), indent=1))
    violations = {name: list(judge(seen)) for name, judge in JUDGES.items()}
    print(f"Seed {options.seed}, {(time.monotonic() - began) / 60:.1f} minutes\n")
    print(*report(seen, violations), sep="\n")
    return int(any(violations.values()))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"python -m {PROGRAM}", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--tasks", type=int, default=1000, help="run at least this many tasks [%(default)s]")
    add("--episodes", type=int, default=1, help="and at least this many episodes of faults")
    add(
        "--faults",
        nargs="+",
        choices=dict.fromkeys(CATALOGUE),
        default=CATALOGUE,
        metavar="FAULT",
        help="only these, of: %(choices)s",
    )
    add(
        "--operator-s",
        type=float,
        default=25.0,  # DDS takes 20 s to give up on a killed robot
        help="how long an operator waits before clearing an unconfirmed stop [%(default)s]",
    )
    add("--unshared", action="store_true", help=argparse.SUPPRESS)
    return parser


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
