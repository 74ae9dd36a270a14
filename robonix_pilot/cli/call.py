"""`robonix-pilot call NAME [KEY=VALUE ...]`: run one capability, with no model."""

from __future__ import annotations

import argparse
from typing import Any

from robonix_pilot.cli.ask import add_task_flags, follow
from robonix_pilot.client import Capability
from robonix_pilot.core.text import parse_object
from robonix_pilot.ui.records import json_line
from robonix_pilot.ui.terminal.ending import Exit, run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.terminal.typed_arguments import Unread
from robonix_pilot.ui.wording import brief

_MAX_DEPTH = 100


def main(argv: list[str]) -> int:
    parser = Parser("call", "Run one capability, with no model. Ctrl-C stops the robot.")
    parser.add_argument("name", nargs="?", metavar="NAME", help="without it, they are listed")
    parser.add_argument(
        "pairs", nargs="*", metavar="KEY=VALUE", help="a value is read by its declared type"
    )
    parser.add_argument("--arguments", metavar="JSON", help="all arguments, as one object")
    add_task_flags(parser)
    options = parser.read(argv)
    if options.name is None and options.arguments is None:
        return run(_list(options))
    if not options.name:
        parser.error("give the capability's name")
    try:
        arguments = read_arguments(options.pairs, options.arguments)
    except ValueError as error:
        parser.error(f"bad arguments: {error}")
    return run(follow(options, call=options.name, arguments=arguments))


def read_arguments(pairs: list[str], whole: str | None) -> dict[str, Any]:
    if whole is not None:
        if pairs:
            raise ValueError("give KEY=VALUE or --arguments, not both")
        return parse_object(whole, _MAX_DEPTH)
    arguments: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise ValueError(f"{pair!r:.60} is not KEY=VALUE")
        if key in arguments:
            raise ValueError(f"{key!r:.60} is given twice")
        arguments[key] = Unread(text)
    return arguments


async def _list(options: argparse.Namespace) -> Exit:
    async with find_pilot(options).client() as client:
        capabilities = await client.capabilities()
    console = make_console()
    for each in capabilities:
        console.print(_as_json(each) if options.json else _as_text(each))
    return Exit.SUCCEEDED


def _as_json(capability: Capability) -> str:
    names = ("name", "description", "schema", "read_only", "builtin")
    return json_line({name: getattr(capability, name) for name in names})


def _as_text(capability: Capability) -> str:
    required, names = capability.schema.get("required", ()), capability.schema.get("properties", ())
    listed = ", ".join(name if name in required else f"[{name}]" for name in names)
    return brief(f"{capability.name}({listed})") + f"  {brief(capability.description, 160)}"
