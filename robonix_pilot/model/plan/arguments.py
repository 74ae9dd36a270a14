"""A call's arguments: narrowed to what the user said, and then chosen by the model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.model.plan import clauses
from robonix_pilot.model.plan.menu import Option, overlap
from robonix_pilot.model.plan.oracle import Oracle
from robonix_pilot.model.plan.steps import DeclinedError
from robonix_pilot.model.plan.vocabulary import listed, properties

_SHOWN_VALUES = 12


async def choose_arguments(
    oracle: Oracle, tool: Tool, clause: str, named: Sequence[str]
) -> dict[str, Any]:
    """`named` holds the listed values that the clause names. Raises DeclinedError."""
    narrowed = {
        name: schema
        for name, whole in properties(tool).items()
        if (schema := _narrowed(tool, name, whole, clause, named)) is not None
    }
    if all(len(schema.get("enum", ())) == 1 for schema in narrowed.values()):
        return {name: schema["enum"][0] for name, schema in narrowed.items()}
    schema = {**tool.schema, "properties": narrowed, "required": list(narrowed)}
    arguments = await oracle.fill(tool, clause, schema | {"additionalProperties": False})
    if arguments is None or arguments.keys() != narrowed.keys():
        raise DeclinedError(f'I could not work out the details of "{clause}".')
    return arguments


def _narrowed(
    tool: Tool, name: str, schema: JsonObject, clause: str, named: Sequence[str]
) -> JsonObject | None:
    """The argument's schema for this clause, or None to leave an optional one out."""
    required = name in tool.schema.get("required", ())
    if values := listed(schema):
        if said := [value for value in dict.fromkeys(named) if value in values]:
            return {"enum": said}
        if required:
            known = ", ".join(values[:_SHOWN_VALUES]) + (", ..." if values[_SHOWN_VALUES:] else "")
            message = f'"{clause}" names no {name} that I know. I know: {known}.'
            raise DeclinedError(message.replace("_", " "))
        return None
    if schema.get("type") in ("number", "integer"):
        sizes = [int(n) if n == int(n) else n for n, _ in clauses.numbers(clause)]
        # A direction may be a sign. The range is left to the engine, which refuses and says why.
        signs = (1, -1) if any(_is_negative(v) for v in _shown(tool, name)) else (1,)
        if sizes and (required or name in clause or len(sizes) > _required_numbers(tool)):
            return {"enum": list(dict.fromkeys(sign * size for size in sizes for sign in signs))}
        return schema if required else None
    return schema if required or _shown(tool, name) else None


def is_supported(option: Option, clause: str, arguments: JsonObject, named: Sequence[str]) -> bool:
    """Whether each value is the user's own or the nearest example's, and no number is left over."""
    examples = option.tool.examples
    nearest = max(examples, key=lambda e: overlap(clause, e.instruction), default=None)
    stated = [n for n, unit in clauses.numbers(clause) if not unit or unit in option.known]
    for name, value in arguments.items():
        shown = nearest.arguments.get(name) if nearest else None
        if isinstance(value, str):
            own = value in named or (bool(value.strip()) and value.lower() in clause.lower())
        elif type(value) in (int, float):
            own = abs(value) in map(abs, stated) and _is_negative(value) == _is_negative(shown)
            if nearest and clauses.numbers(nearest.instruction):
                shown = None  # that example's number was its own user's
        else:
            own = False
        if not (own or (value == shown and shown is not None)):
            return False
    used = {abs(n) for value in arguments.values() for n, _ in clauses.numbers(_spaced(value))}
    return all(abs(number) in used for number, _ in clauses.numbers(clause))


def _spaced(value: Any) -> str:
    return str(value).replace("_", " ")


def _shown(tool: Tool, name: str) -> list[Any]:
    return [example.arguments[name] for example in tool.examples if name in example.arguments]


def _is_negative(value: Any) -> bool:
    return type(value) in (int, float) and value < 0


def _required_numbers(tool: Tool) -> int:
    return sum(
        schema.get("type") in ("number", "integer") and name in tool.schema.get("required", ())
        for name, schema in properties(tool).items()
    )
