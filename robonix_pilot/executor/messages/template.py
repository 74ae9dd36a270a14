"""The `message` of an entry: how arguments become a ROS message."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.arguments import Arguments
from robonix_pilot.executor.driver import DriverConfig
from robonix_pilot.executor.messages.convert import ANGLES, Clock, convert
from robonix_pilot.executor.messages.fields import DURATION, POSE_STAMPED, QUATERNION, TIME, Field
from robonix_pilot.executor.messages.schema import schema_of
from robonix_pilot.executor.references import Choice, Reference, Words, fill, plain_text
from robonix_pilot.settings.argument_schema import PLACE
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

_NUMBER = Field("number", "float64", -1e9, 1e9)
_READERS: dict[str, Callable[[Node], Any]] = {
    "boolean": Node.flag,
    "integer": Node.integer,
    "number": Node.number,
    "string": plain_text,
}


class Template:
    """It is checked against the type when it is read, so that mistakes show at the start."""

    def __init__(self, message: Any, node: Node | None, entry: DriverConfig, now: Clock) -> None:
        self._root = Field.of_message(message)
        self._arguments = entry.arguments
        self._now = now
        self._data = None
        if node is not None:
            self._data = self._read(node, self._root)
        elif entry.arguments is not None:
            self._data = self._same_names(entry.arguments, entry.options)

    def schema(self) -> JsonObject:
        """For an entry without `arguments`: the whole type, or nothing if the message is fixed."""
        schema = schema_of(self._root)
        return schema if self._data is None else schema | {"properties": {}}

    def build(self, arguments: JsonObject) -> Any:
        """Raises ValueError."""
        data = arguments if self._data is None else fill(self._data, arguments)
        return convert(self._root, data, self._now)

    def _same_names(self, arguments: Arguments, options: Node) -> dict[str, Reference]:
        for name, declared in arguments.declared.items():
            if name not in self._root.fields:
                advice = suggestion(name, self._root.fields) or "; map it under `message`"
                raise options.error(f"{self._root.name} has no field '{name}'{advice}")
            _check_kind(declared, self._root.fields[name], name, options)
        return {name: Reference((name,), ()) for name in arguments.declared}

    def _word(self, node: Node) -> Reference | str:
        if (reference := Reference.read(node)) is None:
            return plain_text(node)
        if reference.declared(self._arguments, node).get("type") in ("array", "object", PLACE):
            raise node.error(f"{node.text()} must be one number or text")
        return reference

    def _choice(self, node: Node, field: Field) -> Choice:
        (key, table), *others = node.mapping().items()
        if others:
            raise node.error(f"{node.name} can have no other key beside one that begins with $")
        words = (self._arguments.declared if self._arguments else {}).get(key[1:], {}).get("enum")
        if not words or not all(isinstance(word, str) for word in words):
            raise table.error(f"{key} must be an argument of the type string, with an enum")
        values = {word: self._read(value, field) for word, value in table.mapping().items()}
        if missing := [word for word in words if word not in values]:
            raise table.error(f"{key} has no value for '{missing[0]}'")
        return Choice(Reference((key[1:],), ()), values)

    def _read(self, node: Node, field: Field) -> Any:
        if reference := Reference.read(node):
            _check_kind(reference.declared(self._arguments, node), field, node.text(), node)
            return reference
        if node.is_mapping and any(key.startswith("$") for key in node.mapping()):
            return self._choice(node, field)
        if field.item:
            items = [self._read(item, field.item) for item in node.sequence()]
            if len(items) < field.low or (field.high is not None and len(items) > field.high):
                raise node.error(f"{node.name} must have {field.low} to {field.high} items")
            return items
        if field.kind == "string" and node.is_sequence:
            return Words(tuple(map(self._word, node.sequence())))
        if field.name == DURATION and not node.is_mapping:
            return self._read(node, _NUMBER)
        if field.name == TIME and not node.is_mapping:
            return node.choice(["now"])
        if field.kind == "object":
            by_angles = field.name == QUATERNION and node.mapping().keys() & ANGLES
            fields = dict.fromkeys(ANGLES, _NUMBER) if by_angles else field.fields
            value = {key: self._read(v, fields[key]) for key, v in node.mapping(fields).items()}
            if field.name != QUATERNION or any(map(_is_open, value.values())):
                return value
        else:
            value = _READERS[field.kind](node)
        try:
            convert(field, value, self._now, node.name)
        except ValueError as error:
            raise node.error(str(error)) from None
        return value


def _is_open(value: object) -> bool:
    return isinstance(value, Reference | Choice)


def _check_kind(declared: Mapping[str, Any], field: Field, name: str, node: Node) -> None:
    kind = declared.get("type", field.kind)
    numeric = field.kind in ("number", "integer") or field.name == DURATION
    if kind == "array" and field.item:
        _check_kind(declared.get("items", {}), field.item, f"an item of {name}", node)
    if kind == field.kind or (
        kind == PLACE and (field.kind == "string" or field.name == POSE_STAMPED)
    ):
        return
    if not (numeric and kind in ("number", "integer")):
        raise node.error(f"{name} is of type {kind}, but its field is {field.name or 'an array'}")
