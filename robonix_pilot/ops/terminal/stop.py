"""`robonix-pilot stop [ID] [--clear]`. Start-up time is stopping time, so it imports little."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
from collections.abc import Mapping

from robonix_pilot.ops.terminal.ending import Exit, complain, exit_for, run
from robonix_pilot.ops.terminal.finding import Target, find_pilot, find_pilots, running_pilots
from robonix_pilot.ops.terminal.options import Parser
from robonix_pilot.ops.words import brief
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.wire.access import Access
from robonix_pilot.wire.client import PilotClient, PilotUnreachableError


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
        return await _tell(find_pilot(options), {"clear_stop": True})
    if options.id:
        return await _tell(find_pilot(options), {"abort": options.id})
    # To stop one robot too many does less harm than to ask which was meant.
    targets = _everybody(options)
    stops = (_tell(target, {"stop_all": True}, named=len(targets) > 1) for target in targets)
    return max(await asyncio.gather(*stops))


def _everybody(options: argparse.Namespace) -> list[Target]:
    try:
        return find_pilots(options)
    except ConfigError as error:
        if options.pilot or options.ros_args or not (found := running_pilots(Access())):
            raise
        complain(f"{error}; stopping every pilot found here all the same")
        return found


async def _tell(target: Target, context: Mapping[str, object], *, named: bool = False) -> Exit:
    name = f"{target.name}: " if named else ""
    try:
        async with PilotClient(target.address, target.access) as client:
            result = await client.run(context=context)
    except PilotUnreachableError as error:
        undone = "nothing was cleared" if "clear_stop" in context else "the stop is NOT confirmed"
        complain(f"{name}{undone}: {error}")
        return Exit.UNREACHABLE
    if result.succeeded:
        with contextlib.suppress(OSError):  # other pilots may be yet to stop
            print(f"{name}{brief(result.message, 2000)}")
    elif exit_for(result) is Exit.STOP_UNCONFIRMED:
        flag = f" --pilot {target.name}" if named else target.flag
        complain(name + result.message.replace("stop --clear", f"stop --clear{flag}"))
    else:
        complain(f"{name}{result.message}")
    return exit_for(result)
