"""Stops pilots, or clears a stop. Start-up time is stopping time, so it imports little."""

from __future__ import annotations

import asyncio
import contextlib

from robonix_pilot.client import PilotError
from robonix_pilot.ui.terminal.ending import Exit, complain, exit_for_stop
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.wording import brief


async def stop(targets: list[PilotAddress], what: str) -> Exit:
    stops = (_stop_one(target, what, named=len(targets) > 1) for target in targets)
    return max(await asyncio.gather(*stops))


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


async def clear(target: PilotAddress) -> Exit:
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
