"""Declare a setting once; its parameter, flag, variable, YAML key and documentation follow."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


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
