"""The `arguments` of a capability or a routine: a short way to write a JSON Schema."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from robonix_pilot.settings import yaml_kinds as kinds
from robonix_pilot.settings.yaml_file import Node
from robonix_pilot.settings.yaml_keys import Key, mapping_schema, optional, required
from robonix_pilot.settings.yaml_kinds import TEXT, Kind

JsonObject = Mapping[str, Any]

PLACE = "place"

_SCALARS: dict[str, Callable[[Node], Any]] = {
    "string": Node.text,
    "number": Node.number,
    "integer": Node.integer,
    "boolean": Node.flag,
    PLACE: Node.text,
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
        node.mapping(set(_ALWAYS).union(*_KEYWORDS.values()), required=["type"])
    kind = node.mapping()["type"].choice(_KEYWORDS)
    keywords = _ALWAYS | _KEYWORDS[kind]
    given = node.mapping(keywords)
    schema: dict[str, Any] = {"type": kind}
    for key, value in given.items():
        if key != "default":  # which is read by the finished schema
            schema[key] = keywords[key].kind.read(value)
        if key == "properties":
            schema |= object_schema(schema[key])
    if schema.get("enum") == []:
        raise given["enum"].error("enum needs at least one value")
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


def object_schema(properties: Mapping[str, JsonObject]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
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


def _enum(value: Kind[object]) -> Key[object]:
    return optional(kinds.listed(value).then(list), "The only values that are allowed.")


def _numeric(number: Kind[float]) -> dict[str, Key[object]]:
    return {
        "enum": _enum(number),
        "minimum": optional(number, "The lowest value that is allowed."),
        "maximum": optional(number, "The highest value that is allowed."),
        "exclusiveMinimum": optional(number, "The value must be above this."),
        "exclusiveMaximum": optional(number, "The value must be below this."),
    }


_ARGUMENT = Kind(read_schema, {"$ref": "#/definitions/argument"})  # it can hold itself
ARGUMENTS = kinds.named(_ARGUMENT)
_COUNT = kinds.integer(minimum=0)
# A keyword that does not suit the type would be ignored, and with it a limit.
_KEYWORDS: dict[str, dict[str, Key[object]]] = {
    "string": {
        "enum": _enum(kinds.VERBATIM),
        "pattern": optional(TEXT, "A regular expression that the text must match."),
        "minLength": optional(_COUNT, "The fewest characters."),
        "maxLength": optional(_COUNT, "The most characters."),
    },
    "number": _numeric(kinds.number()),
    "integer": _numeric(kinds.integer()),
    "boolean": {},
    "array": {
        "items": optional(_ARGUMENT, "What each item is."),
        "minItems": optional(_COUNT, "The fewest items."),
        "maxItems": optional(_COUNT, "The most items."),
    },
    "object": {"properties": optional(ARGUMENTS, "Its fields, each written as an argument.")},
    PLACE: {},
}
_ALWAYS: dict[str, Key[object]] = {
    "type": required(kinds.choice(_KEYWORDS), "The type decides which other keys there are."),
    "description": optional(TEXT, "What the model is told."),
    "default": optional(kinds.ANYTHING, "An argument with no default is required."),
}


def argument_definition() -> kinds.Schema:
    """What the JSON Schema of a file with `ARGUMENTS` must have under definitions/argument."""
    by_type = [
        {"if": {"properties": {"type": {"const": name}}}, "then": mapping_schema(_ALWAYS | more)}
        for name, more in _KEYWORDS.items()
    ]
    return {**mapping_schema(_ALWAYS), "additionalProperties": True, "allOf": by_type}
