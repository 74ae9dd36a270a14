"""`robonix-pilot mcp`."""

from __future__ import annotations

import asyncio

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.mcp import serve
from robonix_pilot.ui.terminal.finding import NotRunningError, find_pilot
from robonix_pilot.ui.terminal.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser(
        "mcp", "Serve the robot to other agents, over MCP on standard input and output."
    )
    parser.add_argument(
        "--port", type=int, help="serve HTTP at this port of loopback instead; 0 takes a free one"
    )
    options = parser.read(argv)
    try:
        asyncio.run(serve(find_pilot(options), options.port))
    except NotRunningError as error:
        raise ConfigError(str(error)) from None
    return 0
