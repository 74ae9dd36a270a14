"""`robonix-pilot sim`: run the simulated robot."""

from __future__ import annotations

import argparse
import math

from robonix_pilot.sim.process import run


def main(argv: list[str]) -> int:
    split = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
    parser = argparse.ArgumentParser(
        prog="robonix-pilot sim",
        description="Run a simulated robot in a small flat.",
        epilog="ROS arguments follow --ros-args.",
    )
    parser.add_argument("--speed", type=speed, default=1.0, help="how many times as fast it drives")
    parser.add_argument("--exit-with-stdin", action="store_true", help="exit when input closes")
    options = parser.parse_args(argv[:split])
    return run(options.speed, argv[split:], exit_with_stdin=options.exit_with_stdin)


def speed(text: str) -> float:
    """An argparse type."""
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a positive number")
    return float(text)
