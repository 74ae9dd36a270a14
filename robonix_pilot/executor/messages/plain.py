"""A ROS value as JSON data. Each value keeps its type, and a float keeps its digits."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from robonix_pilot.core.calls import MAX_RESULT_CHARS
from robonix_pilot.executor.messages.battery import BatteryScale
from robonix_pilot.executor.messages.fields import DURATION, Field
from robonix_pilot.executor.messages.sensors import Special, values_of

MOST_NUMBERS = MAX_RESULT_CHARS // len("0, ")  # more than these cannot fit in a result


class Converter:
    """For one message. What it returns may hold a Special, which `with_notes` takes out."""

    def __init__(
        self, battery: BatteryScale, most_numbers: int = MOST_NUMBERS, most_items: float = math.inf
    ) -> None:
        self.battery = battery
        self.listed: set[int] = set()  # the lengths of the arrays of numbers that it has listed
        self._most_numbers = most_numbers
        self._most_items = most_items

    def plain(self, field: Field, value: Any) -> Any:
        if isinstance(value, Special):
            number = None if value.value is None else self.plain(field, value.value)
            return Special(number, value.words)
        if field.name == DURATION:
            return round(value.sec + value.nanosec / 1e9, 9)
        if field.kind == "object":
            values = values_of(value, self.battery)
            return {name: self.plain(inner, values[name]) for name, inner in field.fields.items()}
        if field.item:
            return self._array(field.item, value)
        if field.kind == "number":
            # The fewest digits that name the same float32: 0.2, and not 0.20000000298.
            return finite(float(str(np.float32(value)) if field.name == "float32" else value))
        if field.kind == "integer":
            return ord(value) if isinstance(value, bytes | str) else int(value)
        return value

    def _array(self, item: Field, values: Any) -> Any:
        if item.kind in ("number", "integer"):
            if len(values) > self._most_numbers:
                return Special(None, _described(values))
            self.listed.add(len(values))
        elif len(values) > self._most_items:
            return Special(None, f"{len(values)} items, too many to list")
        return [self.plain(item, value) for value in values]


def finite(number: float) -> float | Special | None:
    """JSON has no infinity and no NaN. The largest float compares as infinity does."""
    if math.isinf(number):
        return Special(math.copysign(sys.float_info.max, number), "infinite")
    return None if math.isnan(number) else number


def with_notes(value: Any) -> Any:
    """Replace each Special by its value. Its words go beside it, under `FIELD_note`."""
    if isinstance(value, Special):
        return value.value
    if isinstance(value, list):
        return [with_notes(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    data = {}
    for name, item in value.items():
        data[name] = with_notes(item)
        if note := _note(item):
            data.setdefault(f"{name}_note", note)
    return data


def _note(value: Any) -> str:
    if isinstance(value, Special):
        return value.words
    if not isinstance(value, list):
        return ""
    counts = Counter(_words(value))
    return ", ".join(f"{words} ({count} of them)" for words, count in counts.items())


def _words(items: list[Any]) -> Iterator[str]:
    for item in items:
        if isinstance(item, Special):
            yield item.words
        elif isinstance(item, list):
            yield from _words(item)


def _described(values: Any) -> str:
    if isinstance(values, list):  # of single bytes, or of a scan's beams
        known = [value for value in values if not isinstance(value, Special)]
        numbers = np.array([ord(one) if isinstance(one, bytes) else one for one in known])
    else:
        numbers = np.asarray(values)
    if numbers.dtype.kind == "f":
        numbers = numbers[np.isfinite(numbers)]
    span = f" from {numbers.min():g} to {numbers.max():g}" if numbers.size else ""
    return f"{len(values)} numbers{span}, too many to list"
