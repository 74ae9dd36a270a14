"""Only a quaternion of length 1 is a rotation. What a robot makes of any other is a guess."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

ROUNDING = 0.02  # of the length; 0.7 for the root of a half is within it
_EXACT = 1e-9
_ROTATION = re.compile(r"orientation|rotation|attitude|quat|^rot$|^q$", re.IGNORECASE)


def unit(parts: Sequence[float], name: str) -> list[float]:
    """Without the error of rounding. Raises ValueError if its length is not close to 1."""
    try:
        length = math.hypot(*parts)
    except OverflowError:
        length = math.inf
    if not abs(length - 1) <= ROUNDING:
        shown = ", ".join(f"{part!s:.12}" for part in parts)
        raise ValueError(
            f"{name} is no rotation: the quaternion ({shown}) has the length {length:.3g}, not 1"
        )
    return list(parts) if abs(length - 1) < _EXACT else [part / length for part in parts]


def of_angles(roll: float, pitch: float, yaw: float) -> dict[str, float]:
    """Turns about the fixed axes x, y and z, in that order, as everywhere in ROS."""
    cr, cp, cy = (math.cos(angle / 2) for angle in (roll, pitch, yaw))
    sr, sp, sy = (math.sin(angle / 2) for angle in (roll, pitch, yaw))
    return {
        "x": sr * cp * cy - cr * sp * sy,
        "y": cr * sp * cy + sr * cp * sy,
        "z": cr * cp * sy - sr * sp * cy,
        "w": cr * cp * cy + sr * sp * sy,
    }


def with_unit_quaternions(value: Any, path: str = "") -> Any:
    """For JSON, which has no types, so a quaternion is known by its name. Raises ValueError."""
    is_rotation = _ROTATION.search(path.rstrip(".0123456789").rpartition(".")[2])
    if isinstance(value, list):
        if "quat" in path.rpartition(".")[2].lower() and _are_four_numbers(value):
            return unit(value, path)
        return [with_unit_quaternions(item, f"{path}.{n}") for n, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    keys = list("xyzw") if is_rotation else ["qx", "qy", "qz", "qw"]
    parts: list[Any] = [value.get(key) for key in keys]
    if _are_four_numbers(parts):
        value = value | dict(zip(keys, unit(parts, path or "qx, qy, qz, qw"), strict=True))
    return {
        key: with_unit_quaternions(item, f"{path}.{key}" if path else key)
        for key, item in value.items()
    }


def _are_four_numbers(parts: list[Any]) -> bool:
    return len(parts) == 4 and all(type(part) in (int, float) for part in parts)
