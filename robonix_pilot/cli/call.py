"""`robonix-pilot call NAME [KEY=VALUE ...]`: run one capability, with no model."""

from __future__ import annotations

from robonix_pilot.cli.ask import add_task_flags, run_task
from robonix_pilot.ui.terminal.capabilities import list_capabilities
from robonix_pilot.ui.terminal.ending import run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.typed_arguments import read_arguments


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
        return run(lambda: list_capabilities(find_pilot(options), as_json=options.json))
    if not options.name:
        parser.error("give the capability's name")
    try:
        arguments = read_arguments(options.pairs, options.arguments)
    except ValueError as error:
        parser.error(f"bad arguments: {error}")
    return run_task(options, call=options.name, arguments=arguments)
