"""Read a capabilities file."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jsonschema import Draft7Validator

from robonix_pilot.core.builtin_tools import NAME
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.arguments import Arguments
from robonix_pilot.executor.capabilities_keys import BUILT_IN, EntryKeys, ExampleKeys
from robonix_pilot.executor.driver import Driver, DriverConfig
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.importer import Importer
from robonix_pilot.executor.includes import read_with_includes
from robonix_pilot.settings.argument_schema import read_value, violation
from robonix_pilot.settings.errors import MissingTypeError
from robonix_pilot.settings.yaml_file import Node

if TYPE_CHECKING:
    from robonix_pilot.executor.motion.part import MovingPart

ENTRY_POINT_GROUP = "robonix_pilot.drivers"


@dataclass(frozen=True)
class CapabilityEntry:
    """One entry of the file."""

    name: str
    description: str
    traits: JsonObject
    examples: tuple[JsonObject, ...]
    arguments: Arguments | None
    driver: Driver
    optional: bool  # it is offered only once the robot is seen to have it
    moves: MovingPart | None = None

    def schema(self) -> JsonObject | None:
        """Of its arguments. None while it cannot be called yet."""
        return self.arguments.schema() if self.arguments else self.driver.schema()

    def expanded(self) -> list[CapabilityEntry]:
        """Itself, or one entry for each tool that it imports."""
        if not isinstance(self.driver, Importer) or not self.driver.imports:
            return [self]
        return [
            replace(
                self,
                name=re.sub(r"[^a-z0-9_]", "_", f"{self.name}_{tool.name}".lower())[:48],
                description=tool.description or self.description,
                traits={**tool.traits, **self.traits},
                driver=tool.driver,
            )
            for tool in self.driver.imported()
        ]


def load_capabilities(
    path: Path,
    host: Host,
    places_file: Path | None = None,
    left_out: Callable[[str, str], None] = lambda name, cause: None,
) -> list[CapabilityEntry]:
    """Also loads the places: from `places_file`, else the file that this one names.

    `left_out` is told of each optional entry whose ROS type is not installed.
    """
    merged = read_with_includes(path)
    if places_file := places_file or merged.places_file:
        host.places.load(places_file)
    entries: dict[str, tuple[EntryKeys, CapabilityEntry]] = {}
    plugins: dict[str, Any] = {}
    for node in merged.capabilities:
        # Looking for entry points takes long, so do it only for a key that is not known yet.
        if node.mapping().keys() - {*EntryKeys.names(), *plugins}:
            plugins = _plugins()
        given = EntryKeys(node, also=plugins)
        try:
            entry = _entry(given, host, plugins)
        except MissingTypeError as error:
            if not given.optional_:
                raise
            left_out(given.name, str(error))
            continue
        if entry.name in entries:
            raise node.error(f"there is already a capability named '{entry.name}'")
        entries[entry.name] = given, entry
    for given, entry in entries.values():
        if then := entry.driver.then:
            _check_next(given.node, then, entries[then][1] if then in entries else None)
    return _with_parts(list(entries.values()), merged.moving_parts, host)


def _check_next(node: Node, name: str, entry: CapabilityEntry | None) -> None:
    taken = set((entry.schema() or {}).get("properties", ())) if entry else set()
    if not taken >= {"x", "y", "yaw_deg"}:
        raise node.error(
            f"drive must name a capability that takes x, y and yaw_deg; '{name}' is none"
        )


def _entry(given: EntryKeys, host: Host, plugins: Mapping[str, Any]) -> CapabilityEntry:
    if not re.fullmatch(NAME, given.name):
        cause = "must be a letter and up to 47 more of a-z, 0-9 and _, because models need that"
        raise given["name"].error(f"the name '{given.name}' {cause}")
    keys = [key for key in given if key in BUILT_IN or key not in EntryKeys.names()]
    if len(keys) != 1:
        drivers = ", ".join(keys or [*BUILT_IN, *plugins])
        raise given.node.error(f"{given.name} needs exactly one of: {drivers}")
    arguments = Arguments(given.arguments, host.places) if given.arguments else None
    options = given[keys[0]]
    kind = _driver_class(options, plugins)
    if given.succeeded_if and not kind.has_reply:
        raise given.succeeded_if.error(f"succeeded_if judges a reply, and `{keys[0]}` gets none")
    driver = kind(DriverConfig(options, arguments, bool(given.read_only), given.succeeded_if), host)
    traits = ({"read_only": True} if driver.read_only else {}) | given.traits()
    schema = {"properties": arguments.declared} if arguments else driver.schema() or {}
    examples = tuple(_example(example, schema, arguments) for example in given.examples)
    return CapabilityEntry(
        given.name, given.description, traits, examples, arguments, driver, given.optional_
    )


def _with_parts(
    entries: list[tuple[EntryKeys, CapabilityEntry]], described: dict[str, Node], host: Host
) -> list[CapabilityEntry]:
    """Say which part each entry moves. A file that has no use for that needs no ROS."""
    keys = {key for given, _ in entries for key in given}
    if not described and keys.isdisjoint({"action", "moves", "publish"}):
        return [entry for _, entry in entries]
    ros = host.ros  # first: it says so plainly if ROS is missing
    from robonix_pilot.executor.motion.parts import MovingParts

    parts, moving = MovingParts(described, ros), {}
    # Actions first, because one of Nav2's brings the base that a stream of velocities moves too.
    for given, entry in sorted(entries, key=lambda pair: "action" not in pair[0]):
        held, moves = tuple(entry.traits.get("resources", ())), given.moves
        if entry.traits.get("read_only") and (moves or parts.always_moves(entry.driver)):
            raise (moves or given.node).error(
                f"{entry.name} cannot both be read_only and move a part"
            )
        if not entry.traits.get("read_only") and (
            part := parts.moved_by(entry.driver, moves, held)
        ):
            resources = tuple(dict.fromkeys([*held, *parts.held_by(entry.driver, part)]))
            traits = {**entry.traits, "resources": resources}
            moving[entry.name] = replace(entry, traits=traits, moves=part)
    return [moving.get(entry.name, entry) for _, entry in entries]


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def _driver_class(options: Node, plugins: Mapping[str, Any]) -> type[Driver]:
    key = options.name
    try:
        if key in BUILT_IN:
            found = getattr(import_module(f"{__package__}.drivers.{key}"), f"{key.title()}Driver")
        else:
            found = plugins[key].load()
    except (ImportError, AttributeError) as error:
        advice = "; it needs a sourced ROS 2" if key in BUILT_IN else ""
        raise options.error(f"the driver '{key}' cannot be loaded ({error}){advice}") from None
    if not (isinstance(found, type) and issubclass(found, Driver)):
        raise options.error(f"the entry point of '{key}' is not a Driver class")
    return found


def _example(given: ExampleKeys, schema: JsonObject, arguments: Arguments | None) -> JsonObject:
    values = read_value(given.arguments, {**schema, "type": "object"}) if given.arguments else {}
    # Which places exist is not the file's fault; the catalogue leaves such examples out.
    checked = arguments.schema(any_place=True) if arguments else schema
    if cause := violation(Draft7Validator(checked or {}), values):
        raise given.node.error(f"the example's arguments do not fit: {cause}")
    return {"instruction": given.instruction, "arguments": values}
