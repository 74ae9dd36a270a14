"""Traits as users write them, beside a capability or in a rule of the policy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from robonix_pilot.core.capability import TRAIT_NAMES, Traits
from robonix_pilot.settings.yaml_file import Node

_READERS: dict[str, Callable[[Node], Any]] = {"resources": Node.texts, "timeout_s": Node.number}


def read_traits(entries: Mapping[str, Node]) -> dict[str, Any]:
    """The traits among the entries, as `Traits.updated` takes them. Raises ConfigError."""
    return {name: _read(entries[name]) for name in TRAIT_NAMES if name in entries}


def _read(node: Node) -> Any:
    value = _READERS.get(node.name, Node.flag)(node)
    try:
        Traits().updated({node.name: value})
    except ValueError as error:
        raise node.error(str(error)) from None
    return value
