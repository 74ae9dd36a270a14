"""JSON values into a ROS message.

Generated classes check little, and a value of the wrong type can abort the process in C.
So each value is converted and checked by its field's type before it touches a message.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from robonix_pilot.executor.messages.fields import DURATION, POSE_STAMPED, QUATERNION, TIME, Field
from robonix_pilot.executor.places import Place
from robonix_pilot.executor.quaternions import of_angles, unit

Clock = Callable[[], Any]  # gives a builtin_interfaces/Time

ANGLES = ("roll", "pitch", "yaw")

_SECONDS = Field("number", "seconds", -(2**31), 2**31 - 1)
_RADIANS = Field("number", "radians", -1e6, 1e6)


def convert(field: Field, value: Any, now: Clock, path: str = "") -> Any:
    """Raises ValueError, naming the field, for a value that does not fit. Nothing is clamped."""
    if field.kind == "object":
        return _message(field, _spelt_out(field, value, now, path), now, path)
    if field.item:
        if not isinstance(value, list):
            raise _misfit(path, "a list", value)
        if len(value) < field.low or (field.high is not None and len(value) > field.high):
            count = f"{'exactly' if field.low else 'at most'} {field.high}"
            raise ValueError(f"{path} must have {count} items, not {len(value)}")
        return [convert(field.item, item, now, f"{path}.{n}") for n, item in enumerate(value)]
    if field.kind == "boolean":
        if not isinstance(value, bool):
            raise _misfit(path, "true or false", value)
        return value
    return _text(field, value, path) if field.kind == "string" else _number(field, value, path)


def _spelt_out(field: Field, value: Any, now: Clock, path: str) -> Any:
    """Expand the short forms of a pose, an orientation, a duration and a time."""
    if field.name == POSE_STAMPED and isinstance(value, Place):
        pose = {"position": {"x": value.x, "y": value.y}, "orientation": {"yaw": value.yaw}}
        return {"header": {"frame_id": value.frame, "stamp": "now"}, "pose": pose}
    if field.name == QUATERNION and isinstance(value, Mapping) and set() < set(value) <= {*ANGLES}:
        return of_angles(*(_number(_RADIANS, value.get(a, 0), f"{path}.{a}") for a in ANGLES))
    if field.name == DURATION and not isinstance(value, Mapping):
        sec, nanosec = divmod(round(_number(_SECONDS, value, path) * 1e9), 10**9)
        return {"sec": sec, "nanosec": nanosec}
    if field.name == TIME and value == "now":
        stamp = now()
        return {"sec": stamp.sec, "nanosec": stamp.nanosec}
    return value


def _message(field: Field, value: Any, now: Clock, path: str) -> Any:
    if not isinstance(value, Mapping):
        raise _misfit(path, f"an object with the fields of {field.name}", value)
    message, fields = field.message(), field.fields
    for name, item in value.items():
        inner = f"{path}.{name}" if path else name
        if name not in fields:
            raise ValueError(f"{inner} is not a field; there are: {', '.join(fields) or 'none'}")
        setattr(message, name, convert(fields[name], item, now, inner))
    if field.name == QUATERNION:
        parts = [message.x, message.y, message.z, message.w]
        message.x, message.y, message.z, message.w = unit(parts, path or "the message")
    return message


def _text(field: Field, value: Any, path: str) -> str:
    value = value.name if isinstance(value, Place) else value
    if not isinstance(value, str):
        raise _misfit(path, "text", value)
    if "\0" in value or any("\ud800" <= char <= "\udfff" for char in value):
        raise _misfit(path, "valid text", value)
    size = len(value.encode()) if field.name == "string" else len(value.encode("utf-16-le")) // 2
    if field.high is not None and size > field.high:
        raise _misfit(path, f"at most {field.high} bytes long", value)
    return value


def _number(field: Field, value: Any, path: str) -> Any:
    if type(value) not in (int, float):
        raise _misfit(path, "a number", value)
    if field.high is None or not field.low <= value <= field.high:  # NaN fails this too
        raise _misfit(path, f"within the range of {field.name}, {field.low} to {field.high}", value)
    if field.kind == "number":
        return float(value)
    if value != int(value):
        raise _misfit(path, "a whole number", value)
    return bytes([int(value)]) if field.name == "octet" else int(value)


def _misfit(path: str, wanted: str, value: Any) -> ValueError:
    return ValueError(f"{path or 'the message'} must be {wanted}, not {value!r:.80}")
