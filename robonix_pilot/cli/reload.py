"""`robonix-pilot reload`."""

from __future__ import annotations

from robonix_pilot.ui.terminal.ending import Exit, run
from robonix_pilot.ui.terminal.finding import PilotAddress, find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.wording import printable


def main(argv: list[str]) -> int:
    parser = Parser(
        "reload",
        "Have a running pilot read its capabilities, places, policy, routines and world again. "
        "A mistake in any of them keeps all the old files in force.",
    )
    options = parser.read(argv)
    return run(lambda: _reload(find_pilot(options)))


async def _reload(target: PilotAddress) -> Exit:
    async with target.client() as client:
        print(printable(await client.reload()))
    return Exit.SUCCEEDED
