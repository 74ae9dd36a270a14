"""Read a capabilities file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator

from robonix_pilot.core.capability import TRAIT_NAMES, JsonObject
from robonix_pilot.executor.arguments import Arguments, read_value, violation
from robonix_pilot.executor.driver import Driver, Entry
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.traits import read_traits
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.yaml_file import Node

ENTRY_POINT_GROUP = "robonix_pilot.drivers"
BUILT_IN = {
    "action": "ActionDriver",
    "service": "ServiceDriver",
    "publish": "PublishDriver",
    "read": "ReadDriver",
    "remember": "RememberDriver",
    "mcp": "McpDriver",
}

_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")
_TRAITS = tuple(name for name in TRAIT_NAMES if name != "start_early")  # that is the policy's
_KEYS = ("name", "description", "arguments", "examples", *_TRAITS)


@dataclass(frozen=True)
class Declared:
    """One entry of the file."""

    name: str
    description: str
    traits: JsonObject
    examples: tuple[JsonObject, ...]
    arguments: Arguments | None
    driver: Driver

    def schema(self) -> JsonObject | None:
        """Of its arguments. None while it cannot be called yet."""
        return self.arguments.schema() if self.arguments else self.driver.schema()


def load_capabilities(path: Path, host: Host, places_file: Path | None = None) -> list[Declared]:
    """Also loads the places: from `places_file`, else the file that this one names."""
    top = yaml_file.load(path).mapping(["places_file"], required=["capabilities"])
    if places_file is None and "places_file" in top:
        places_file = path.expanduser().parent / Path(top["places_file"].text()).expanduser()
    if places_file is not None:
        host.places.load(places_file)
    entries: dict[str, Declared] = {}
    plugins: dict[str, Any] = {}
    for node in top["capabilities"].sequence():
        # Looking for entry points takes long, so do it only for a key that is not known yet.
        if node.mapping().keys() - {*_KEYS, *BUILT_IN, *plugins}:
            plugins = _plugins()
        entry = _entry(node, host, plugins)
        if entry.name in entries:
            raise node.error(f"there is already a capability named '{entry.name}'")
        entries[entry.name] = entry
    return list(entries.values())


def _entry(node: Node, host: Host, plugins: Mapping[str, Any]) -> Declared:
    given = node.mapping([*_KEYS, *BUILT_IN, *plugins], required=["name", "description"])
    name = given["name"].text().strip()
    if not _NAME.fullmatch(name):
        cause = "must be a letter and up to 47 more of a-z, 0-9 and _, because models need that"
        raise given["name"].error(f"the name '{name}' {cause}")
    keys = [key for key in given if key not in _KEYS]
    if len(keys) != 1:
        drivers = ", ".join(keys or [*BUILT_IN, *plugins])
        raise node.error(f"{name} needs exactly one of: {drivers}")
    arguments = Arguments(given["arguments"], host.places) if "arguments" in given else None
    options = given[keys[0]]
    driver = _driver_class(options, plugins)(Entry(options, arguments), host)
    traits = ({"read_only": True} if driver.read_only else {}) | read_traits(given)
    schema = {"properties": arguments.declared} if arguments else driver.schema() or {}
    examples = given["examples"].sequence() if "examples" in given else []
    return Declared(
        name,
        " ".join(given["description"].text().split()),
        traits,
        tuple(_example(example, schema, arguments) for example in examples),
        arguments,
        driver,
    )


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def _driver_class(options: Node, plugins: Mapping[str, Any]) -> type[Driver]:
    key = options.name
    try:
        if key in BUILT_IN:
            found = getattr(import_module(f"{__package__}.drivers.{key}"), BUILT_IN[key])
        else:
            found = plugins[key].load()
    except (ImportError, AttributeError) as error:
        advice = "; it needs a sourced ROS 2" if key in BUILT_IN else ""
        raise options.error(f"the driver '{key}' cannot be loaded ({error}){advice}") from None
    if not (isinstance(found, type) and issubclass(found, Driver)):
        raise options.error(f"the entry point of '{key}' is not a Driver class")
    return found


def _example(node: Node, schema: JsonObject, arguments: Arguments | None) -> JsonObject:
    given = node.mapping(["arguments"], required=["instruction"])
    values = {}
    if "arguments" in given:
        values = read_value(given["arguments"], {**schema, "type": "object"})
    # Which places exist is not the file's fault; the catalogue leaves such examples out.
    checked = arguments.schema(any_place=True) if arguments else schema
    if cause := violation(Draft7Validator(checked or {}), values):
        raise node.error(f"the example's arguments do not fit: {cause}")
    return {"instruction": given["instruction"].text(), "arguments": values}
