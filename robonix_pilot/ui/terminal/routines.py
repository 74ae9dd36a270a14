"""Lists, saves and manages routines."""

from __future__ import annotations

from robonix_pilot.client import AsyncClient
from robonix_pilot.core.status import PAUSED
from robonix_pilot.ui.terminal.ending import Exit
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.terminal.saving import save
from robonix_pilot.ui.wording import brief, printable


async def manage(target: PilotAddress, action: str, words: list[str]) -> Exit:
    async with target.client() as client:
        if action == "list":
            told = await _listing(client)
        elif action == "save":
            told = await save(client, *words)
        elif action in ("pause", "resume"):
            told = await client.manage_routines(paused=action == "pause")
        else:
            told = await client.manage_routines(**{action: words[0]})
    make_console().print(printable(told))
    return Exit.SUCCEEDED


async def _listing(client: AsyncClient) -> str:
    listed = await client.routines()
    lines = [
        "  ".join(filter(None, [one.name, brief(one.description, 100), one.trigger, one.last]))
        for one in listed.routines
    ]
    lines += [f"{task.id}  {brief(str(task))}" for task in listed.scheduled]
    lines += [PAUSED] * listed.paused
    return "\n".join(lines) or "there are no routines"
