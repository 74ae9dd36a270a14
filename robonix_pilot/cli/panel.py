"""`robonix-pilot panel`: the panel in a window of its own, with no need of rqt."""

from __future__ import annotations

from robonix_pilot.ui.panel import options
from robonix_pilot.ui.panel.application import PROGRAM, run


def main(argv: list[str]) -> int:
    split = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
    given = options.parser(PROGRAM).parse_args(argv[:split])
    return run(given.pilot, argv[split:])
