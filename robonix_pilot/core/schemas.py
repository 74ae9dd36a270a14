"""Arguments, read by their JSON Schema. `root` is the whole schema, for its references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft7Validator

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.text import parse_object

_MAX_DEPTH = 32
_NOTHING = ("", "null", "None")
_ABOUT_TEXT = ("type", "enum", "const", "minLength", "pattern")
_TYPES = {
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number", "integer"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}


def decode_by_schema(value: Any, schema: Any, root: JsonObject) -> Any:
    """Some servers pass every value on as text. Only what cannot be meant as text is decoded.

    The result still has to be validated.
    """
    types = {kind for form in forms_of(schema, root) for kind in listed(form.get("type"))}
    if isinstance(value, str) and types and "string" not in types:
        spelt = value.strip().lower() if value.strip() in ("True", "False") else value
        try:
            (decoded,) = parse_object(f'{{"value": {spelt}}}', _MAX_DEPTH).values()
        except ValueError:
            return value
        value = decoded if _TYPES.get(type(decoded), set()) & types else value
    if isinstance(value, str):
        return _as_listed(value, schema, root)
    if isinstance(value, list):
        items = item_schema(schema, root)
        return [decode_by_schema(item, items, root) for item in value]
    if isinstance(value, dict):
        inner = properties_of(schema, root) or {}
        required = [name for one in forms_of(schema, root) for name in listed(one.get("required"))]
        return {
            name: decode_by_schema(item, inner.get(name), root)
            for name, item in value.items()
            if name in required or not _means_left_out(item, inner.get(name), root)
        }
    return value


def _means_left_out(value: Any, schema: Any, root: JsonObject) -> bool:
    """Models fill an optional argument with null or "". Where that is a real value, it stays."""
    if not (value is None or (isinstance(value, str) and value.strip() in _NOTHING)):
        return False
    forms = [form for form in forms_of(schema, root) if form.keys() & {"type", "enum", "const"}]
    return bool(forms) and not any(_takes(form, value) for form in forms)


def _takes(form: JsonObject, value: str | None) -> bool:
    own = {key: form[key] for key in _ABOUT_TEXT if key in form}
    try:
        return bool(Draft7Validator(own).is_valid(value))
    except Exception:  # noqa: BLE001 - a provider's broken schema, which the validation names
        return True


def _as_listed(text: str, schema: Any, root: JsonObject) -> str:
    """A person answers "Living room" for `living_room`. If two choices fit, none is guessed."""

    def folded(name: str) -> list[str]:
        return name.casefold().replace("_", " ").split()

    forms = list(forms_of(schema, root))
    choices = {one for form in forms for one in listed(form.get("enum")) if isinstance(one, str)}
    is_free = any("string" in listed(form.get("type")) and "enum" not in form for form in forms)
    if text in choices or is_free:
        return text
    fitting = [one for one in choices if folded(one) == folded(text)]
    return fitting[0] if len(fitting) == 1 else text


def with_defaults(value: Any, schema: Any, root: JsonObject, depth: int = 0) -> Any:
    """The value, with the default of each argument that is left out."""
    if depth > _MAX_DEPTH:
        return value
    if isinstance(value, list):
        items = item_schema(schema, root)
        return [with_defaults(item, items, root, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    inner = properties_of(schema, root) or {}
    defaults = {
        name: form["default"]
        for name, one in inner.items()
        for form in forms_of(one, root)
        if name not in value and form.get("default") is not None
    }
    whole = (value | defaults).items()
    return {name: with_defaults(item, inner.get(name), root, depth + 1) for name, item in whole}


def properties_of(schema: Any, root: JsonObject) -> dict[str, Any] | None:
    """None if the schema does not list any."""
    forms = [form for form in forms_of(schema, root) if isinstance(form.get("properties"), Mapping)]
    merged = {name: one for form in forms for name, one in form["properties"].items()}
    return merged if forms else None


def item_schema(schema: Any, root: JsonObject) -> Any:
    return next((form["items"] for form in forms_of(schema, root) if "items" in form), None)


def choices_in(schema: Any) -> Iterator[str]:
    """Each text that an `enum` lists, at any depth."""
    if isinstance(schema, dict):
        for key, inner in schema.items():
            if key == "enum" and isinstance(inner, list):
                yield from (choice for choice in inner if isinstance(choice, str))
            yield from choices_in(inner)


def forms_of(schema: Any, root: JsonObject, depth: int = 0) -> Iterator[JsonObject]:
    """The schema, and each that it refers to or offers as an alternative."""
    if not isinstance(schema, Mapping) or depth > 4:
        return
    yield schema
    others = [one for key in ("anyOf", "oneOf", "allOf") for one in listed(schema.get(key))]
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, Mapping) else None
        others.append(target)
    for other in others:
        yield from forms_of(other, root, depth + 1)


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []
