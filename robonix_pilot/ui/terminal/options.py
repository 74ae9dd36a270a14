"""The command line of a command that deals with one of this machine's pilots, or a remote one."""

from __future__ import annotations

import argparse
from typing import NoReturn

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, parse_flags, split_ros_args


class Parser(argparse.ArgumentParser):
    """It takes the pilot's own settings, so that whatever started a pilot also finds it."""

    def __init__(
        self, command: str, description: str, *, remote: bool = True, several: bool = False
    ) -> None:
        super().__init__(f"robonix-pilot {command}", description=description)
        address = ", or HOST:PORT" if remote else ""
        about = f"its namespace or node name, such as robot1{address}"
        if several:
            self.add_argument("--pilot", action="append", help=f"{about}; it may repeat")
        else:
            self.add_argument("--pilot", default="", help=about)
        add_flags(self, shown=("config", "state_dir", *(["grpc.ca_file"] if remote else [])))

    def read(self, argv: list[str]) -> argparse.Namespace:
        own, ros_args = split_ros_args(argv)
        options = parse_flags(self, own)
        options.ros_args = ros_args
        return options

    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message}; see {self.prog} --help")
