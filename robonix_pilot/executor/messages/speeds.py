"""A message that the robot obeys as a speed must not let a model choose any speed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from robonix_pilot.executor.driver import DriverConfig
from robonix_pilot.executor.references import Reference
from robonix_pilot.settings.yaml_file import Node

# Each keeps a base moving until the next one comes, and stops it if it is all zeros.
VELOCITIES = ("Twist", "TwistStamped", "AckermannDrive", "AckermannDriveStamped")
# Nav2's behaviours command their goal's `speed` as it is.
_GOALS_WITH_SPEED = ("BackUp_Goal", "DriveOnHeading_Goal")
_LOWER, _UPPER = {"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}


def require_bounded_speeds(kind: Any, message: Node | None, entry: DriverConfig) -> None:
    """`message` is the entry's template for the class `kind`. Raises ConfigError."""
    if kind.__name__ in VELOCITIES:
        speeds = kind.get_fields_and_field_types().keys() - {"header"}
    elif kind.__name__ in _GOALS_WITH_SPEED:
        speeds = {"speed"}
    else:
        return
    if message is not None:
        chosen = list(_arguments_in(message, speeds, entry))
    elif entry.arguments is not None:
        declared = entry.arguments.declared.items()
        chosen = [(entry.options, name, schema) for name, schema in declared if name in speeds]
    elif kind.__name__ in _GOALS_WITH_SPEED and entry.needs_approval:
        return  # as `init` drafts it
    else:
        raise entry.options.error(
            "a model could choose any speed: declare `arguments` with a minimum and a maximum "
            "and use them in `message`, or give `message` fixed values"
        )
    for node, name, schema in chosen:
        if not _is_bounded(schema):
            raise node.error(
                f"a model could choose any speed: give each number of the argument '{name}' "
                "a minimum and a maximum"
            )


def _arguments_in(
    node: Node, fields: set[str] | None, entry: DriverConfig
) -> Iterator[tuple[Node, str, Mapping[str, Any]]]:
    """Those that fill one of these fields. None stands for each field."""
    if reference := Reference.read(node):
        schema = reference.declared(entry.arguments, node)
        if fields is not None:  # it is the whole message
            inner = schema.get("properties", {})
            schema = {"properties": {name: inner[name] for name in fields & inner.keys()}}
        yield node, ".".join(reference.path), schema
    for key, value in node.mapping().items() if node.is_mapping else ():
        if key.startswith("$"):  # a table, from which a word chooses
            for option in value.mapping().values():
                yield from _arguments_in(option, fields, entry)
        elif fields is None or key in fields:
            yield from _arguments_in(value, None, entry)


def _is_bounded(schema: Mapping[str, Any]) -> bool:
    if parts := schema.get("properties"):
        return all(map(_is_bounded, parts.values()))
    return "enum" in schema or bool(schema.keys() & _LOWER and schema.keys() & _UPPER)
