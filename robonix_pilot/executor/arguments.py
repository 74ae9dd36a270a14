"""The narrow `arguments` of an entry, which may name places."""

from __future__ import annotations

import json
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.places import Places
from robonix_pilot.settings.argument_schema import (
    ARGUMENTS,
    PLACE,
    object_schema,
    with_place_names,
)
from robonix_pilot.settings.yaml_file import Node


class Arguments:
    def __init__(self, node: Node, places: Places) -> None:
        self._places = places
        self.declared = ARGUMENTS.read(node)

    def schema(self, *, any_place: bool = False) -> JsonObject | None:
        """None while an argument is a place and no place is known."""
        known = list(self._places.all())
        choices = {} if any_place else {"enum": known}
        declared = object_schema(self.declared)
        schema = with_place_names(declared, choices)
        return schema if known or any_place or schema == declared else None

    def complete(self, given: JsonObject) -> dict[str, Any]:
        """Add the defaults to valid arguments, and look up places. Raises ValueError."""
        return dict(self._completed(object_schema(self.declared), given))

    def _completed(self, schema: JsonObject, value: Any) -> Any:
        if schema["type"] == PLACE:
            if value not in self._places.all():
                raise ValueError(f"there is no place named {value!r}")
            return self._places.all()[value]
        if "items" in schema:
            return [self._completed(schema["items"], item) for item in value]
        if "properties" in schema:
            return {
                name: self._completed(inner, value.get(name, inner.get("default")))
                for name, inner in schema["properties"].items()
            }
        return value


def plain_arguments(arguments: JsonObject) -> dict[str, Any]:
    """Completed arguments as JSON data, in which a place is its name."""
    return dict(json.loads(json.dumps(arguments, default=lambda place: place.name)))
