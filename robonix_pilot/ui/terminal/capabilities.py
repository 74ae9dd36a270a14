"""Lists what a robot can do."""

from __future__ import annotations

from robonix_pilot.client import Capability
from robonix_pilot.ui.records import json_line
from robonix_pilot.ui.terminal.ending import Exit
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import brief


async def list_capabilities(target: PilotAddress, *, as_json: bool) -> Exit:
    async with target.client() as client:
        capabilities = await client.capabilities()
    console = make_console()
    for each in capabilities:
        console.print(_as_json(each) if as_json else _as_text(each))
    return Exit.SUCCEEDED


def _as_json(capability: Capability) -> str:
    names = ("name", "description", "schema", "read_only", "builtin")
    return json_line({name: getattr(capability, name) for name in names})


def _as_text(capability: Capability) -> str:
    required, names = capability.schema.get("required", ()), capability.schema.get("properties", ())
    listed = ", ".join(name if name in required else f"[{name}]" for name in names)
    return brief(f"{capability.name}({listed})") + f"  {brief(capability.description, 160)}"
