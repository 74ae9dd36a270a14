"""Read what a user has typed by the type that a tool declares, in any JSON Schema.

Such a schema may come from another program, with references and alternatives in it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.schemas import forms_of, listed
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.argument_schema import JsonObject, read_value
from robonix_pilot.settings.errors import ConfigError

_SCALARS = ("string", "integer", "number", "boolean")
_KINDS = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    type(None): {"null"},
}


@dataclass(frozen=True)
class Declared:
    """What a schema allows for one value."""

    forms: tuple[JsonObject, ...]
    root: JsonObject  # which references lead into

    @classmethod
    def by(cls, schema: JsonObject) -> Declared:
        return cls(tuple(forms_of(schema, schema)), schema)

    def field(self, name: str) -> Declared:
        listed = (form.get("properties") for form in self.forms)
        own = [one[name] for one in listed if isinstance(one, Mapping) and name in one]
        return self._inner(own or [form.get("additionalProperties") for form in self.forms])

    def read(self, node: yaml_file.Node) -> Any:
        """From a file. Raises ConfigError."""
        types = self._types()
        if node.is_mapping and "object" in types:
            return {key: self.field(key).read(item) for key, item in node.mapping().items()}
        if node.is_sequence and "array" in types:
            items = self._inner([form.get("items") for form in self.forms])
            return [items.read(item) for item in node.sequence()]
        if types == {"string"}:
            return node.text()
        with suppress(ConfigError):
            if self._has_its_type(value := node.data()):
                return value
        # The first type that takes it, or else the error of the last.
        *first, last = [kind for kind in _SCALARS if kind in types] or sorted(types) or [""]
        for kind in first:
            with suppress(ConfigError):
                return read_value(node, {"type": kind})
        return read_value(node, {"type": last})

    def read_text(self, text: str, name: str) -> Any:
        """From a command line. JSON of the right type is read as JSON. Raises ConfigError."""
        types = self._types()
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            json.dumps(value, allow_nan=False)  # Python reads NaN, which is not JSON
            if self._has_its_type(value):
                return value
            if isinstance(value, list | dict) and "string" not in types:
                text = json.dumps(value, ensure_ascii=False)  # YAML lacks some of JSON's escapes
        is_nested = text.lstrip()[:1] in ("[", "{") and types & {"array", "object"}
        if not types or ("string" in types and not is_nested):
            return text
        return self.read(yaml_file.parse(text, name))

    def _types(self) -> set[str]:
        types: set[str] = set()
        for form in self.forms:
            given = listed(form.get("type"))
            choices = [*listed(form.get("enum")), *([form["const"]] if "const" in form else [])]
            types.update(map(str, given or [k for c in choices for k in _KINDS.get(type(c), ())]))
            if "properties" in form:
                types.add("object")
        return types

    def _has_its_type(self, value: object) -> bool:
        """Never for a list or an object of a declared type, whose parts have types too."""
        return not (types := self._types()) or bool(types & _KINDS.get(type(value), set()))

    def _inner(self, schemas: list[Any]) -> Declared:
        return Declared(tuple(f for one in schemas for f in forms_of(one, self.root)), self.root)
