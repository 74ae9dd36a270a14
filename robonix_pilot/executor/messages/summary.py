"""A ROS message as a short text for the model."""

from __future__ import annotations

import json
import math
from typing import Any

from robonix_pilot.executor.messages.fields import DURATION, QUATERNION, Field
from robonix_pilot.executor.messages.sensors import Readings, values_of
from robonix_pilot.executor.references import Reference
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

MAX_ITEMS = 24
MAX_CHARS = 4000


class View:
    """The `result` or `feedback` of an entry: which parts of a message to show."""

    def __init__(self, message: Any, node: Node | None) -> None:
        root = Field.of_message(message)
        self._parts = None
        if node is not None:
            self._parts = {key: _reference(item, root) for key, item in node.mapping().items()}

    def __call__(self, message: Any, **more: Any) -> str:
        if self._parts is None:
            data = summarise(message)
        else:
            data = {key: _part(reference, message) for key, reference in self._parts.items()}
        text = json.dumps(more | data, ensure_ascii=False) if data or more else "done"
        if len(text) > MAX_CHARS:
            return f"{text[:MAX_CHARS]}... ({len(text) - MAX_CHARS} more characters)"
        return text


def summarise(value: Any) -> Any:
    """Plain data, in which a long array is described and not listed."""
    if hasattr(value, "SLOT_TYPES"):
        if Field.of_message(type(value)).name == DURATION:
            return summarise(value.sec + value.nanosec / 1e9)
        return {name: summarise(item) for name, item in values_of(value).items()}
    if isinstance(value, float):
        if not math.isfinite(value):
            return None if math.isnan(value) else f"{value:+}"
        # Seven decimals keep a latitude to a centimetre and drop a float32's noise.
        return round(value, 7) if abs(value) > 1e-3 else float(f"{value:.4g}")
    if isinstance(value, bytes):
        return value[0]
    if isinstance(value, bool | int | str):
        return value
    items = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(items, list):  # one element of a NumPy array
        return summarise(items)
    if len(items) <= MAX_ITEMS:
        return [summarise(item) for item in items]
    described = {"count": len(items), "first": [summarise(item) for item in items[:3]]}
    if finite := [x for x in items if type(x) in (int, float) and math.isfinite(x)]:
        described |= {"min": summarise(min(finite)), "max": summarise(max(finite))}
    return described | items.without_distance() if isinstance(items, Readings) else described


def _part(reference: Reference, message: Any) -> Any:
    value = message
    try:
        for step in reference.path:
            if isinstance(value, str):  # the words that stand for a whole part of the message
                break
            value = value[int(step)] if step.isdecimal() else values_of(value)[step]
        value = summarise(value if isinstance(value, str) else reference.filtered(value))
    except (IndexError, ValueError):  # an index beyond the end of this message's array
        return None
    return round(value, 3) if reference.filters and isinstance(value, float) else value


def _reference(node: Node, field: Field) -> Reference:
    reference = Reference.read(node)
    if reference is None:
        raise node.error(f"{node.name} must name a field of {field.name}, after a $")
    for step in reference.path:
        if field.item and step.isdecimal():
            field = field.item
        elif step in field.fields:
            field = field.fields[step]
        else:
            advice = suggestion(step, field.fields)
            raise node.error(f"{field.name or 'an array'} has no field '{step}'{advice}")
    for name in reference.filters:
        if not (field.name == QUATERNION if name == "yaw" else field.kind in ("number", "integer")):
            raise node.error(f"the filter '{name}' does not suit {field.name or 'an array'}")
        field = Field("number", "a number")
    return reference
