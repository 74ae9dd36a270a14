"""What the commands accept, read from their own parsers."""

import argparse
import ast
import re
from pathlib import Path
from unittest import mock

from robonix_pilot.cli.main import SUBCOMMANDS, main
from robonix_pilot.settings.flags import split_ros_args
from robonix_pilot.ui.panel import options as panel_options

ROOT = Path(__file__).parents[2]


class _ParserFoundError(BaseException):
    pass


def parser_of(*subcommand):
    """The command's parser. Nothing is run."""
    if subcommand == ("panel",):  # whose command needs Qt
        return panel_options.parser("panel")

    def stop(parser, *_, **__):
        raise _ParserFoundError(parser)

    ways = {"parse_known_args": stop, "parse_known_intermixed_args": stop}
    with mock.patch.multiple(argparse.ArgumentParser, **ways):
        try:
            main(list(subcommand))
        except _ParserFoundError as stopped:
            return stopped.args[0]
    raise AssertionError(f"robonix-pilot {subcommand} has no parser")


def unknown_arguments(arguments):
    own, _ = split_ros_args(arguments)
    named = 1 if own and own[0] in SUBCOMMANDS else 0
    return parser_of(*own[:named]).parse_known_intermixed_args(own[named:])[1]


def launch_arguments(name):
    """Read from the file's tables, so that it works where ROS's launch packages are absent."""
    text = (ROOT / "launch" / name).read_text()
    tables = [node.value for node in ast.parse(text).body if isinstance(node, ast.Assign)]
    own = {key.value for table in tables if isinstance(table, ast.Dict) for key in table.keys}
    included = set(re.findall(r'["/](pilot|nav2)\.launch\.py"', text))
    return own.union(*(launch_arguments(f"{other}.launch.py") for other in included))
