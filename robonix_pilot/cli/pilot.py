"""The command that runs the pilot until a signal ends it."""

from __future__ import annotations

import argparse
from typing import NoReturn

from robonix_pilot.app.process import run
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, parse_flags, split_ros_args
from robonix_pilot.settings.load import load
from robonix_pilot.settings.namespace import defaults_for

VERSION = "0.1.0"  # as in package.xml. A colcon build has no Python metadata to read it from.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(message)


def main(argv: list[str], epilog: str = "") -> int:
    own, ros_args = split_ros_args(argv)
    loaded = load(_parse(own, epilog), ros_args, defaults=defaults_for(ros_args))
    return run(loaded, ros_args)


def _parse(arguments: list[str], epilog: str) -> argparse.Namespace:
    parser = _Parser(
        prog="robonix-pilot",
        usage="%(prog)s [settings] [--ros-args ...]\n       %(prog)s SUBCOMMAND [--help]",
        description="Plans a robot's tasks with a vision-language model, and carries them out.",
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    add_flags(parser)
    return parse_flags(parser, arguments, stray="a value has no flag; a subcommand must come first")
