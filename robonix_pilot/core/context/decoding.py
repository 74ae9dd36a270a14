"""Arguments that a server has passed on as text, read by their schema."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from robonix_pilot.core.text import parse_object

_MAX_DEPTH = 32
_TYPES = {
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number", "integer"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}


def decode_by_schema(value: Any, schema: Any, root: Mapping[str, Any]) -> Any:
    """Only text that cannot be meant as text is decoded. The result still has to be validated."""
    forms = list(_forms(schema, root))
    types = {kind for form in forms for kind in _listed(form.get("type"))}
    if isinstance(value, str) and types and "string" not in types:
        spelt = value.strip().lower() if value.strip() in ("True", "False") else value
        try:
            (decoded,) = parse_object(f'{{"value": {spelt}}}', _MAX_DEPTH).values()
        except ValueError:
            return value
        value = decoded if _TYPES.get(type(decoded), set()) & types else value
    if isinstance(value, list):
        items = next((form["items"] for form in forms if "items" in form), None)
        return [decode_by_schema(item, items, root) for item in value]
    if isinstance(value, dict):
        listed = (
            form["properties"] for form in forms if isinstance(form.get("properties"), Mapping)
        )
        inner = {name: one for properties in listed for name, one in properties.items()}
        return {name: decode_by_schema(item, inner.get(name), root) for name, item in value.items()}
    return value


def _forms(schema: Any, root: Mapping[str, Any], depth: int = 0) -> Iterator[Mapping[str, Any]]:
    """The schema, and each that it refers to or offers as an alternative."""
    if not isinstance(schema, Mapping) or depth > 4:
        return
    yield schema
    others = [one for key in ("anyOf", "oneOf", "allOf") for one in _listed(schema.get(key))]
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, Mapping) else None
        others.append(target)
    for other in others:
        yield from _forms(other, root, depth + 1)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []
