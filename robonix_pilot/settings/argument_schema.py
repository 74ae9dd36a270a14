"""The `arguments` of a capability or a routine: a short way to write a JSON Schema."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from robonix_pilot.settings.yaml_file import Node

JsonObject = Mapping[str, Any]

PLACE = "place"

_SCALARS: dict[str, Callable[[Node], Any]] = {
    "string": Node.text,
    "number": Node.number,
    "integer": Node.integer,
    "boolean": Node.flag,
    PLACE: Node.text,
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
# A keyword that does not suit the type would be ignored, and with it a limit.
_KEYWORDS = {
    "string": ("enum", "pattern", "minLength", "maxLength"),
    "number": ("enum", *_BOUNDS),
    "integer": ("enum", *_BOUNDS),
    "boolean": (),
    "array": ("items", "minItems", "maxItems"),
    "object": ("properties",),
    PLACE: (),
}


def violation(validator: Any, value: object) -> str:
    """Why a value does not fit a validator's schema, or nothing."""
    error = best_match(validator.iter_errors(value))
    if error is None:
        return ""
    path = ".".join(str(part) for part in error.absolute_path)
    return f"{path}{': ' if path else ''}{error.message:.400}"


def read_value(node: Node, schema: JsonObject) -> Any:
    """Read a value of a file by the type that a schema gives it."""
    kind = schema.get("type")
    if kind == "array":
        return [read_value(item, schema.get("items", {})) for item in node.sequence()]
    if kind == "object":
        properties = schema.get("properties", {})
        return {key: read_value(v, properties.get(key, {})) for key, v in node.mapping().items()}
    return _SCALARS.get(str(kind), Node.data)(node)


def read_schema(node: Node) -> dict[str, Any]:
    if "type" not in node.mapping():
        node.mapping({"description", "default"}.union(*_KEYWORDS.values()), required=["type"])
    kind = node.mapping()["type"].choice(_KEYWORDS)
    given = node.mapping(["type", "description", "default", *_KEYWORDS[kind]])
    schema: dict[str, Any] = {"type": kind}
    for key, value in given.items():
        if key in _BOUNDS:
            schema[key] = _SCALARS[kind](value)
        elif key in _COUNTS:
            schema[key] = value.integer(minimum=0)
        elif key in ("description", "pattern"):
            schema[key] = value.text().strip()
        elif key == "enum":
            schema[key] = [_SCALARS[kind](item) for item in value.sequence()]
            if not schema[key]:
                raise value.error("enum needs at least one value")
        elif key == "items":
            schema[key] = read_schema(value)
        elif key == "properties":
            schema |= object_schema(
                {name: read_schema(item) for name, item in value.mapping().items()}
            )
    if "minimum" in schema and schema["minimum"] > schema.get("maximum", schema["minimum"]):
        raise node.error(f"the minimum of {node.name} is above its maximum")
    try:
        re.compile(schema.get("pattern", ""))
    except re.error as error:
        raise given["pattern"].error(f"pattern is not a regular expression: {error}") from None
    if "default" in given:
        default = read_value(given["default"], schema)
        if cause := violation(Draft7Validator(with_place_names(schema, {})), default):
            raise given["default"].error(f"the default of {node.name} does not fit: {cause}")
        schema["default"] = default
    return schema


def object_schema(properties: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name, schema in properties.items() if "default" not in schema],
        "additionalProperties": False,
    }


def with_place_names(schema: JsonObject, choices: JsonObject) -> JsonObject:
    """As JSON Schema has it: each place is a string."""
    if schema["type"] == PLACE:
        return {**schema, "type": "string", **choices}
    if "items" in schema:
        return {**schema, "items": with_place_names(schema["items"], choices)}
    if "properties" in schema:
        inner = {key: with_place_names(item, choices) for key, item in schema["properties"].items()}
        return {**schema, "properties": inner}
    return schema
