"""The `$path|filter` references of a capabilities file."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from robonix_pilot.executor.arguments import Arguments
from robonix_pilot.executor.pose import yaw_of
from robonix_pilot.settings.argument_schema import PLACE
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

_FILTERS: dict[str, Callable[[Any], Any]] = {
    "radians": math.radians,
    "degrees": math.degrees,
    "negate": lambda value: 0 - value,
    "percent": lambda value: 100.0 * value,
    "yaw": yaw_of,
}
_PLACE_PARTS = {"name": "string", "x": "number", "y": "number", "yaw": "number", "frame": "string"}


@dataclass(frozen=True)
class Reference:
    path: tuple[str, ...]
    filters: tuple[str, ...]

    @classmethod
    def read(cls, node: Node) -> Reference | None:
        """None if the value is not a reference. `$$` starts plain text."""
        if node.is_mapping or node.is_sequence or node.is_null:
            return None
        text = node.text()
        if not text.startswith("$") or text.startswith("$$"):
            return None
        path, *filters = (part.strip() for part in text[1:].split("|"))
        for name in filters:
            if name not in _FILTERS:
                advice = suggestion(name, _FILTERS) or f"; there are {', '.join(_FILTERS)}"
                raise node.error(f"unknown filter '{name}'{advice}")
        return cls(tuple(path.split(".")), tuple(filters))

    def resolve(self, value: Any) -> Any:
        """Follow the path through a call's arguments. Raises ValueError."""
        try:
            for step in self.path:
                if isinstance(value, Mapping):
                    value = value[step]
                else:
                    value = value[int(step)] if step.isdecimal() else getattr(value, step)
        except (LookupError, AttributeError, TypeError):
            raise ValueError(f"${'.'.join(self.path)} has no usable value") from None
        return self.filtered(value)

    def filtered(self, value: Any) -> Any:
        """Raises ValueError."""
        try:
            for name in self.filters:
                value = _FILTERS[name](value)
        except (TypeError, OverflowError):
            raise ValueError(f"${'.'.join(self.path)} has no usable value") from None
        return value

    def declared(self, arguments: Arguments | None, node: Node) -> Mapping[str, Any]:
        """The schema of the argument that this refers to. Raises ConfigError."""
        schema: Mapping[str, Any] = {"properties": arguments.declared if arguments else {}}
        for step in self.path:
            if schema.get("type") == "array" and step.isdecimal():
                schema = schema.get("items", {})
                continue
            known = schema.get("properties", {})
            if schema.get("type") == PLACE:
                known = {name: {"type": kind} for name, kind in _PLACE_PARTS.items()}
            if step not in known:
                advice = suggestion(step, known)
                raise node.error(f"{node.text()}: `arguments` declares no '{step}'{advice}")
            schema = known[step]
        numeric = schema.get("type") in ("number", "integer")
        if "yaw" in self.filters or (self.filters and not numeric):
            raise node.error(f"{node.text()}: the filter does not suit this argument")
        return schema


@dataclass(frozen=True)
class Words:
    """A text field that is made of several values, with spaces between them."""

    parts: tuple[Reference | str, ...]


@dataclass(frozen=True)
class Choice:
    """A field whose value is picked by an argument, from one for each word of its `enum`."""

    by: Reference
    values: Mapping[str, Any]


def plain_text(node: Node) -> str:
    text = node.text()
    return text[1:] if text.startswith("$$") else text


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A copy of nested data with each Reference replaced by its value."""
    if isinstance(template, Reference):
        return template.resolve(values)
    if isinstance(template, Choice):
        return fill(template.values[template.by.resolve(values)], values)
    if isinstance(template, Words):
        return " ".join(str(fill(part, values)) for part in template.parts)
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    return template
