"""Read a capabilities file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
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
from robonix_pilot.executor.pose import Frames
from robonix_pilot.settings.argument_schema import read_value, violation
from robonix_pilot.settings.errors import ConfigError, MissingTypeError
from robonix_pilot.settings.yaml_file import Node

if TYPE_CHECKING:
    from robonix_pilot.executor.motion.part import MovingPart

ENTRY_POINT_GROUP = "robonix_pilot.drivers"
_TYPE = re.compile(r"(\w+)/(msg|srv|action)/")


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
    content: str = ""  # as the file has it, to tell whether a reload has changed it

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
    builder = EntryBuilder(host, left_out, merged.moving_parts)
    for node in merged.capabilities:
        builder.add(node)
    entries = builder.finish()
    host.robot_frames = robot_frames(entries)
    return entries


def robot_frames(entries: Iterable[CapabilityEntry]) -> Frames | None:
    return next(filter(None, (entry.driver.host.robot_frames for entry in entries)), None)


def import_for(nodes: Iterable[Node]) -> None:
    """The drivers and ROS types of these entries, which are slow to load. Any thread can do it."""
    for node in nodes:
        for key, options in node.mapping().items():
            with suppress(ConfigError, ImportError):  # `add` reports it, in the file's order
                if key in BUILT_IN:
                    _driver_class(options, {})
                    kind = options.mapping().get("type")
                    if kind and (found := _TYPE.match(kind.text())):
                        import_module(".".join(found.groups()))


class EntryBuilder:
    """Makes the entries of one file. Its methods raise ConfigError."""

    def __init__(
        self,
        host: Host,
        left_out: Callable[[str, str], None],
        moving_parts: dict[str, Node],
        earlier: Iterable[CapabilityEntry] = (),
    ) -> None:
        """The driver of an `earlier` entry is used again, if nothing that it reads has changed."""
        self._host = host
        self._left_out = left_out
        self._moving_parts = moving_parts
        self._earlier = {entry.name: entry.driver for entry in earlier}
        self._views: list[Host] = []  # of the drivers that were made
        self._entries: dict[str, tuple[EntryKeys, CapabilityEntry]] = {}
        self._plugins: dict[str, Any] = {}

    def add(self, node: Node) -> None:
        # Looking for entry points takes long, so do it only for a key that is not known yet.
        if node.mapping().keys() - {*EntryKeys.names(), *self._plugins}:
            self._plugins = _plugins()
        given, made = EntryKeys(node, also=self._plugins), len(self._views)
        try:
            entry = _entry(given, self._host, self._plugins, self._moving_parts, self._driver)
        except MissingTypeError as error:
            if not given.optional_:
                raise
            self.abandon(made)
            self._left_out(given.name, str(error))
            return
        if entry.name in self._entries:
            raise node.error(f"there is already a capability named '{entry.name}'")
        self._entries[entry.name] = given, entry

    def finish(self) -> list[CapabilityEntry]:
        entries = self._entries
        for given, entry in entries.values():
            if then := entry.driver.then:
                _check_next(given.node, entry.driver, entries[then][1] if then in entries else None)
        return _with_parts(list(entries.values()), self._moving_parts, self._host)

    def abandon(self, first: int = 0) -> None:
        """End what the new drivers have begun."""
        for view in self._views[first:]:
            view.release()

    def _driver(self, name: str, kind: type[Driver], config: DriverConfig) -> Driver:
        known = self._earlier.get(name)
        if type(known) is kind and _content(known.entry) == _content(config):
            return known
        self._views.append(self._host.for_driver())
        return kind(config, self._views[-1])


def _content(config: DriverConfig) -> object:
    folder = Path(config.options.source).parent  # a path in the options starts there
    arguments = config.arguments and config.arguments.declared
    judge, part = (node and node.content for node in (config.succeeded_if, config.part))
    return folder, config.options.content, repr(arguments), config.read_only, judge, part


def _check_next(node: Node, driver: Driver, entry: CapabilityEntry | None) -> None:
    taken = set((entry.schema() or {}).get("properties", ())) if entry else set()
    if not taken.issuperset(driver.then_takes):
        *first, last = driver.then_takes
        wanted = f"a capability that takes {', '.join(first)} and {last}"
        raise node.error(f"{driver.entry.options.name} needs {wanted}; '{driver.then}' is none")


def _entry(
    given: EntryKeys,
    host: Host,
    plugins: Mapping[str, Any],
    parts: Mapping[str, Node],
    make: Callable[[str, type[Driver], DriverConfig], Driver],
) -> CapabilityEntry:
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
    part = parts.get(given.moves.text().strip()) if given.moves and kind.reads_its_part else None
    read_only, approved = bool(given.read_only), bool(given.needs_approval)
    config = DriverConfig(options, arguments, read_only, given.succeeded_if, part, approved)
    try:
        driver = make(given.name, kind, config)
    except RuntimeError as error:
        if "incompatible type" not in str(error):  # rclpy has no class of error for it
            raise
        cause = "its ROS name is in use with another type. Remove one, and restart the pilot"
        raise options.error(f"{given.name}: {cause}") from None
    traits = ({"read_only": True} if driver.read_only else {}) | given.traits()
    schema = {"properties": arguments.declared} if arguments else driver.schema() or {}
    examples = tuple(_example(example, schema, arguments) for example in given.examples)
    return CapabilityEntry(
        *(given.name, given.description, traits, examples, arguments, driver, given.optional_),
        content=given.node.content,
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
        if key == "vla" and (error.name or "").startswith(("msgpack", "websockets")):
            advice = "; it needs the extra `vla`: pip install msgpack 'websockets>=15'"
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
