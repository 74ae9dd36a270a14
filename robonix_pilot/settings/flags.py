"""The settings as command-line flags."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Sequence
from typing import Any

from robonix_pilot.settings.declaration import Declaration
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.layer import Layer
from robonix_pilot.settings.schema import DECLARATIONS

COMMON = (
    "config",
    "atlas",
    "listen",
    "ros",
    "capabilities_file",
    "policy_file",
    "state_dir",
    "log",
    "vlm.upstream",
    "vlm.model",
    "vlm.api_key",
    "vlm.images",
    "camera.topics",
)

_DEST = "setting:"  # apart from a subcommand's own options
_PLACEHOLDERS: dict[type, str] = {bool: "BOOL", int: "N", float: "X", tuple: "A,B"}


def add_flags(parser: argparse.ArgumentParser, shown: Collection[str] | None = None) -> None:
    """Give the parser every setting's flag. `--help` lists those named in `shown`."""
    shown = COMMON if shown is None else shown
    parser.allow_abbrev = False  # or each new setting could break someone's abbreviation
    group = parser.add_argument_group("settings")
    for declaration in DECLARATIONS.values():
        _add(group, declaration, listed=declaration.name in shown)
    group.add_argument("--config-json", default="", help=argparse.SUPPRESS)
    group.add_argument("--help-all", action=_HelpAll, nargs=0, help="List every setting.")


def parse_flags(
    parser: argparse.ArgumentParser, arguments: Sequence[str], stray: str = "too many arguments"
) -> argparse.Namespace:
    """Raises ConfigError. argparse's own would show a key whose flag was misspelt."""
    parsed, unknown = parser.parse_known_intermixed_args(arguments)
    if not unknown:
        return parsed
    see_help = f"; see {parser.prog} --help"
    if not unknown[0].startswith("-"):
        raise ConfigError(stray + see_help)
    flag = unknown[0].partition("=")[0] if unknown[0].startswith("--") else unknown[0][:2]
    advice = suggestion(flag, parser._option_string_actions) or see_help
    raise ConfigError(f"unknown flag {flag!r:.60}{advice}")


def flag_layer(args: argparse.Namespace) -> Layer:
    layer = Layer()
    for name, declaration in DECLARATIONS.items():
        flag = declaration.flags[0]
        for index, text in enumerate(getattr(args, _DEST + name, ())):
            value = declaration.parse(text, flag)
            if index and isinstance(value, tuple) and isinstance(old := layer.values[name], tuple):
                value = old + value
            layer.set(name, value, flag)
    return layer


def split_ros_args(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """The program's own arguments, and ROS's: each stretch from `--ros-args` to `--` or the end."""
    own: list[str] = []
    ros: list[str] = []
    inside = False
    for argument in argv:
        inside = inside or argument == "--ros-args"
        if inside and argument == "--":
            inside = False
        else:
            (ros if inside else own).append(argument)
    return own, ros


def _add(group: argparse._ArgumentGroup, declaration: Declaration, *, listed: bool) -> None:
    text = declaration.about.help.replace("`", "")
    if declaration.default not in ("", ()) and declaration.kind is not tuple:
        text += f" [{declaration.format(declaration.default)}]"
    bare: dict[str, Any] = {"nargs": "?", "const": "true"} if declaration.kind is bool else {}
    group.add_argument(
        *declaration.flags,
        dest=_DEST + declaration.name,
        action="append",
        default=argparse.SUPPRESS,
        metavar=_placeholder(declaration),
        help=text.replace("%", "%%") if listed else argparse.SUPPRESS,
        **bare,
    )


def _placeholder(declaration: Declaration) -> str:
    last_word = declaration.name.replace(".", "_").rpartition("_")[2].upper()
    return "|".join(declaration.about.choices) or _PLACEHOLDERS.get(declaration.kind, last_word)


class _HelpAll(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        listing = argparse.ArgumentParser(parser.prog, argparse.SUPPRESS, add_help=False)
        groups: dict[str, argparse._ArgumentGroup] = {}
        for name, declaration in DECLARATIONS.items():
            title = name.rpartition(".")[0] or "general"
            if title not in groups:
                groups[title] = listing.add_argument_group(title)
            _add(groups[title], declaration, listed=True)
        listing.print_help()
        parser.exit()
