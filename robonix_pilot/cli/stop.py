"""`robonix-pilot stop [ID] [--clear]`. Start-up time is stopping time, so it imports little."""

from __future__ import annotations

import argparse

from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.ending import complain, run
from robonix_pilot.ui.terminal.finding import PilotAddress, find_pilot, find_pilots, running_pilots
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.stop import clear, stop


def main(argv: list[str]) -> int:
    parser = Parser(
        "stop",
        "Stop the robot, and wait until that is confirmed. With no pilot named, every pilot that "
        "is found is stopped. This is not an emergency stop.",
    )
    parser.add_argument(
        "id",
        nargs="*",
        metavar="ID",
        help="only this session, task or job; words that are no id, such as 'now', stop everything",
    )
    parser.add_argument(
        "--clear",
        action="store_true",
        help="stop nothing, but vouch that the robot stands still after an unconfirmed stop",
    )
    options = parser.read(argv)
    if options.clear and options.id:
        parser.error("--clear takes no id")
    if options.clear:
        return run(lambda: clear(find_pilot(options)))
    return run(lambda: stop(_everybody(options), " ".join(options.id)))


def _everybody(options: argparse.Namespace) -> list[PilotAddress]:
    """To stop one robot too many does less harm than to ask which was meant."""
    try:
        return find_pilots(options)
    except ConfigError as error:
        if options.pilot or options.ros_args or not (found := running_pilots(Access())):
            raise
        complain(f"{error}; stopping every pilot found here all the same")
        return found
