"""`robonix-pilot stop [ID] [--clear]`. Start-up time is stopping time, so it imports little."""

from __future__ import annotations

import argparse
import asyncio
import contextlib

from robonix_pilot.client import PilotError
from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.ending import Exit, complain, exit_for_stop, run
from robonix_pilot.ui.terminal.finding import PilotAddress, find_pilot, find_pilots, running_pilots
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.wording import brief


def main(argv: list[str]) -> int:
    parser = Parser(
        "stop",
        "Stop the robot, and wait until that is confirmed. With no pilot named, every pilot that "
        "is found is stopped. This is not an emergency stop.",
    )
    parser.add_argument("id", nargs="?", metavar="ID", help="only this session, task or job")
    parser.add_argument(
        "--clear",
        action="store_true",
        help="stop nothing, but vouch that the robot stands still after an unconfirmed stop",
    )
    options = parser.read(argv)
    if options.clear and options.id:
        parser.error("--clear takes no id")
    return run(_stop(options))


async def _stop(options: argparse.Namespace) -> Exit:
    if options.clear:
        return await _clear(find_pilot(options))
    # To stop one robot too many does less harm than to ask which was meant.
    targets = _everybody(options)
    stops = (_stop_one(target, options.id or "", named=len(targets) > 1) for target in targets)
    return max(await asyncio.gather(*stops))


def _everybody(options: argparse.Namespace) -> list[PilotAddress]:
    try:
        return find_pilots(options)
    except ConfigError as error:
        if options.pilot or options.ros_args or not (found := running_pilots(Access())):
            raise
        complain(f"{error}; stopping every pilot found here all the same")
        return found


async def _stop_one(target: PilotAddress, what: str, *, named: bool) -> Exit:
    name = f"{target.name}: " if named else ""
    try:
        async with target.client() as client:
            report = await client.stop(what)
    except PilotError as error:
        complain(f"{name}the stop is NOT confirmed: {error}")
        return Exit.UNREACHABLE
    if report.confirmed:
        _say(name + report.message)
    else:
        flag = f" --pilot {target.name}" if named else target.flag
        complain(name + report.message.replace("stop --clear", f"stop --clear{flag}"))
    return exit_for_stop(report)


async def _clear(target: PilotAddress) -> Exit:
    try:
        async with target.client() as client:
            _say(await client.clear_stop())
    except PilotError as error:
        complain(f"nothing was cleared: {error}")
        return Exit.UNREACHABLE
    return Exit.SUCCEEDED


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # other pilots may be yet to stop
        print(brief(text, 2000))
