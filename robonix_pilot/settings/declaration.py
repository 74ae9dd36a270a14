"""Declare a setting once; its parameter, flag, variable, YAML key and documentation follow."""

from __future__ import annotations

import dataclasses
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from robonix_pilot.settings import scalars, yaml_file
from robonix_pilot.settings.errors import ConfigError

T = TypeVar("T")
Value = str | int | float | bool | tuple[str, ...]

_BEFORE_A_URL = re.compile(r"[,\s]+(?=[\w+.-]+://)")


@dataclass(frozen=True)
class About:
    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    secret: bool = False  # never a ROS parameter, never shown
    live: bool = False  # may change while the pilot runs
    flags: tuple[str, ...] = ()  # in place of the derived flag; the first is the documented one
    variables: tuple[str, ...] = ()  # in place of the derived variable; the first one set wins
    keys: tuple[str, ...] = ()  # further YAML keys


def setting(
    default: T,
    help: str,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    choices: tuple[str, ...] = (),
    secret: bool = False,
    live: bool = False,
    flags: tuple[str, ...] = (),
    variables: tuple[str, ...] = (),
    keys: tuple[str, ...] = (),
) -> T:
    """A field of a frozen settings group: a str, int, float, bool or tuple of str."""
    about = About(help, minimum, maximum, choices, secret, live, flags, variables, keys)
    return dataclasses.field(default=default, repr=not secret, metadata={"about": about})


@dataclass(frozen=True)
class Declaration:
    name: str  # dotted: the ROS parameter and the YAML key
    default: Value
    about: About

    @property
    def kind(self) -> type:
        return type(self.default)

    @property
    def takes_mapping(self) -> bool:
        """Its text is JSON, which a file may write as YAML."""
        return self.name.endswith("options")

    @property
    def flags(self) -> tuple[str, ...]:
        return self.about.flags or ("--" + self.name.replace(".", "-").replace("_", "-"),)

    @property
    def variables(self) -> tuple[str, ...]:
        # Robonix shares ROBONIX_VLM_* among its programs.
        prefix = "ROBONIX_" if self.name.startswith("vlm.") else "ROBONIX_PILOT_"
        return self.about.variables or (prefix + self.name.replace(".", "_").upper(),)

    def parse(self, text: str, label: str) -> Value:
        """Read a flag's or a variable's text. An error starts with `label`."""
        if self.kind is tuple and text.lstrip().startswith("["):
            return yaml_file.parse(text, label).texts()
        try:
            return self._parsed(text)
        except ValueError as error:
            raise ConfigError(f"{label} {error}") from None

    def read(self, node: yaml_file.Node) -> Value:
        if self.name.endswith("urls") and not (node.is_sequence or node.is_null):
            return self._parsed(node.text())
        if self.kind is tuple:
            return node.texts()
        if self.takes_mapping and node.is_mapping:
            return json.dumps(node.data())
        return self.parse(node.text(), f"{node.where}: {self.name}")

    def convert(self, value: object) -> Value:
        """Check a value that already has a type, as a ROS parameter's has."""
        if isinstance(value, list | tuple) and self.kind is tuple:
            return tuple(str(item) for item in value)
        if isinstance(value, bool) and "off" in self.about.choices:  # YAML 1.1 got there first
            value = "on" if value else "off"
        elif self.kind is str and isinstance(value, bool | float):
            raise ConfigError(f"{self.name} must be text; put it in quotes")
        elif not isinstance(value, str | int | float | os.PathLike):
            raise ConfigError(f"{self.name} must be one value")
        return self.parse(str(value), self.name)

    def format(self, value: Value) -> str:
        """The text that `parse` reads as this value."""
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def _parsed(self, text: str) -> Value:
        about = self.about
        if self.kind is bool:
            return scalars.flag(text)
        if self.kind is int:
            return scalars.integer(text, about.minimum, about.maximum)
        if self.kind is float:
            return scalars.number(text, about.minimum, about.maximum)
        if self.name.endswith("urls"):  # a URL can have a comma of its own
            return tuple(filter(None, _BEFORE_A_URL.split(text.strip(", \t\r\n"))))
        if self.kind is tuple:
            return tuple(item.strip() for item in text.split(",") if item.strip())
        if about.choices:
            return scalars.choice(text, about.choices)
        if self.name.endswith(("_file", "_dir")):  # no shell has expanded a ~ in a file
            return os.path.expanduser(text.strip())  # noqa: PTH111 (Path would turn "" into ".")
        return text.strip()


def declarations_of(group: Any, prefix: str = "") -> Iterator[Declaration]:
    """Every setting of a settings dataclass and of the groups in it."""
    for field in dataclasses.fields(group):
        default = getattr(group, field.name)
        if dataclasses.is_dataclass(default):
            yield from declarations_of(default, f"{prefix}{field.name}.")
        else:
            yield Declaration(prefix + field.name, default, field.metadata["about"])
