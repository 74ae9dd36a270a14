"""Measure the pilot beside other agent loops, and print the tables as Markdown."""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.rig.child import ROOT
from benchmarks.rig.peer import PEERS
from robonix_pilot.model.local import LocalModelError

# `start` comes after the others, which leave every agent's bytecode cached.
MEASURES = (
    "abort",
    "load",
    "guards",
    "rounds",
    "scale",
    "memory",
    "motion",
    "reads",
    "idle",
    "cache",
    "start",
    "fleet",
    "consoles",
    "page",
    "features",
    "history",
    "recall",
)


def main(argv: list[str]) -> int:
    """The exit status is 1 if a measure could not be made. A missed target is only printed."""
    options = _parse(argv)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"  # so that it meets no real robot
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ.setdefault("ROS_DOMAIN_ID", "97")
    try:
        from benchmarks.rig.bench import Bench
    except ImportError as error:
        sys.exit(f"benchmarks: {error}; run this as ./run exec python -m benchmarks")

    print(_machine(), end="\n\n", flush=True)
    status = 0
    for name in options.measures or MEASURES:
        began = time.monotonic()
        try:
            with Bench(options.folder.resolve(), options.peers, quick=options.quick) as bench:
                print(
                    *import_module(f"benchmarks.measures.{name}").run(bench), sep="\n", flush=True
                )
        except (RuntimeError, LocalModelError) as error:
            print(f"benchmarks: {name} was not measured: {error}", file=sys.stderr)
            status = 1
        print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
    return status


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(MEASURES)} [all]")
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="only these, or none [all]"
    )
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument(
        "--folder",
        type=Path,
        default=ROOT / ".run" / "benchmarks",
        help="for the peers' environments and the journals, on a real disk [.run/benchmarks]",
    )
    options = parser.parse_args(argv)
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure '{min(unknown)}'; choose from {', '.join(MEASURES)}")
    return options


def _machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.2f} at the start"
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
