"""A ROS message as a short text for the model."""

from __future__ import annotations

import json
import math
import sys
from typing import Any

from robonix_pilot.executor.messages.fields import DURATION, QUATERNION, Field
from robonix_pilot.executor.references import Reference
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

MAX_ITEMS = 24
MAX_CHARS = 4000

_WORDS = ("error_msg", "error_string", "message", "status_message")


class View:
    """The `result` or `feedback` of an entry: which parts of a message to show."""

    def __init__(self, message: Any, node: Node | None) -> None:
        root = Field.of_message(message)
        self._parts = None
        if node is not None:
            self._parts = {key: _reference(item, root) for key, item in node.mapping().items()}

    def __call__(self, message: Any) -> str:
        if self._parts is None:
            data = summarise(message)
        else:
            data = {key: _part(reference, message) for key, reference in self._parts.items()}
        text = json.dumps(data, ensure_ascii=False) if data else "done"
        if len(text) > MAX_CHARS:
            return f"{text[:MAX_CHARS]}... ({len(text) - MAX_CHARS} more characters)"
        return text


def summarise(value: Any) -> Any:
    """Plain data, in which a long array is described and not listed."""
    if hasattr(value, "SLOT_TYPES"):
        field = Field.of_message(type(value))
        if field.name == DURATION:
            return summarise(value.sec + value.nanosec / 1e9)
        return {name: summarise(getattr(value, name)) for name in field.fields}
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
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
    if type(items[0]) in (int, float) and (finite := list(filter(math.isfinite, items))):
        described |= {"min": summarise(min(finite)), "max": summarise(max(finite))}
    return described


def reports_failure(message: Any) -> bool:
    return getattr(message, "success", None) is False


def explanation(message: Any) -> str:
    """What a result says about its own failure: the error code by name, and its words."""
    words = [getattr(message, name, "") for name in _WORDS]
    words = [text[:MAX_CHARS] for text in words if text and isinstance(text, str)]
    code = getattr(message, "error_code", 0)
    if isinstance(code, int) and code:
        words.insert(0, _code_in_words(type(message), code))
    return ": ".join(words)


def _code_in_words(result: Any, code: int) -> str:
    # Nav2's navigator passes on the codes of the actions under it, which sit in its package.
    package = sys.modules[result.__module__.rpartition(".")[0]]
    siblings = [getattr(kind, "Result", None) for kind in vars(package).values()]
    if not result.__module__.startswith("nav2_msgs."):
        siblings = []
    for kind in (result, *siblings):
        for name in dir(kind):
            if name.isupper() and name != "SLOT_TYPES" and getattr(kind, name) == code:
                return f"{name.lower().replace('_', ' ')} (error code {code})"
    return f"error code {code}"


def _part(reference: Reference, message: Any) -> Any:
    try:
        value = summarise(reference.resolve(message))
    except ValueError:  # an index beyond the end of this message's array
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
