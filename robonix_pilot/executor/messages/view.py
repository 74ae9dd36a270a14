"""The `result` or `feedback` of an entry: which parts of a message it gives, as JSON."""

from __future__ import annotations

import json
from typing import Any

from robonix_pilot.core.calls import MAX_RESULT_CHARS
from robonix_pilot.core.text import shorten
from robonix_pilot.executor.messages.battery import BatteryScale
from robonix_pilot.executor.messages.fields import QUATERNION, Field
from robonix_pilot.executor.messages.plain import Converter, finite, with_notes
from robonix_pilot.executor.messages.sensors import Special, values_of
from robonix_pilot.executor.references import Reference
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

EACH = "*"
NO_DATA = "done"
BULK_NUMBERS = 256  # an array that is no longer than this is listed, whatever else does not fit
BRIEF_ITEMS = 24
BRIEF_CHARS = 4000


class MessageSelection:
    def __init__(
        self, message: Any, node: Node | None, battery: BatteryScale | None = None
    ) -> None:
        self._root = Field.of_message(message)
        self._battery = battery or BatteryScale()
        self.parts = None  # None for the whole message
        if node is not None:
            self.parts = {key: _reference(item, self._root) for key, item in node.mapping().items()}

    def __call__(self, message: Any, **more: Any) -> str:
        """Whole. Only if that is too long for a result are the longest arrays of numbers left out.

        It may still be too long, which the call then reports.
        """
        converter = Converter(self._battery)
        text = _json(more | self._data(message, converter))
        bulk = sorted((count for count in converter.listed if count > BULK_NUMBERS), reverse=True)
        for most_numbers in (*bulk[1:4], BULK_NUMBERS) if bulk else ():
            if len(text) > MAX_RESULT_CHARS:
                text = _json(more | self._data(message, Converter(self._battery, most_numbers)))
        return text

    def brief(self, message: Any) -> str:
        """For what only people and models read: progress, and the cause of a failure."""
        data = self._data(message, Converter(self._battery, BRIEF_ITEMS, BRIEF_ITEMS))
        return shorten(_json(_rounded(data)), BRIEF_CHARS)

    def whole(self, message: Any) -> Any:
        """As data, and with every part."""
        return with_notes(Converter(self._battery).plain(self._root, message))

    def _data(self, message: Any, converter: Converter) -> Any:
        if self.parts is None:
            data = converter.plain(self._root, message)
            return with_notes(data if isinstance(data, dict) else {"seconds": data})
        return with_notes(
            {
                key: _part(reference, reference.path, self._root, message, converter)
                for key, reference in self.parts.items()
            }
        )


def _json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False) if data else NO_DATA


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _part(
    reference: Reference, path: tuple[str, ...], field: Field, value: Any, converter: Converter
) -> Any:
    """What the rest of the reference's path leads to."""
    if isinstance(value, Special) and value.value is None:
        return value  # it stands for all of its parts
    if not path:
        return _filtered(reference, field, value, converter)
    step, rest = path[0], path[1:]
    if field.item is None:
        inner = values_of(value, converter.battery)[step]
        return _part(reference, rest, field.fields[step], inner, converter)
    if step == EACH:
        return [_part(reference, rest, field.item, item, converter) for item in value]
    if int(step) >= len(value):
        return None
    return _part(reference, rest, field.item, value[int(step)], converter)


def _filtered(reference: Reference, field: Field, value: Any, converter: Converter) -> Any:
    if not reference.filters:
        return converter.plain(field, value)
    if field.name != QUATERNION:
        value = converter.plain(field, value)
    special = value if isinstance(value, Special) else None
    if (value := special.value if special else value) is None:
        return None
    number = reference.filtered(value)
    if isinstance(number, float):
        # Only the noise of the arithmetic goes: 0.57 is 57%, and not 56.99999999999999.
        digits = 7 if field.name == "float32" else 15
        number = finite(float(f"{number:.{digits}g}"))
    return Special(number, special.words) if special and isinstance(number, float) else number


def _reference(node: Node, field: Field) -> Reference:
    reference = Reference.read(node)
    if reference is None:
        raise node.error(f"{node.name} must name a field of {field.name}, after a $")
    for step in reference.path:
        if field.item and (step == EACH or step.isdecimal()):
            field = field.item
        elif field.item:
            raise node.error(
                f"an array has no field '{step}'; write *.{step} for that of each item"
            )
        elif step == EACH:
            raise node.error(f"* goes through an array, and {field.name} is none")
        elif step in field.fields:
            field = field.fields[step]
        else:
            raise node.error(f"{field.name} has no field '{step}'{suggestion(step, field.fields)}")
    for name in reference.filters:
        if not (field.name == QUATERNION if name == "yaw" else field.kind in ("number", "integer")):
            raise node.error(f"the filter '{name}' does not suit {field.name or 'an array'}")
        field = Field("number", "a number")
    return reference
