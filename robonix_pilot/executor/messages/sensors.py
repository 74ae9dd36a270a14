"""Sensor values with a special meaning: a value that a guard can compare, and words for a model."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from robonix_pilot.executor.messages.battery import BatteryScale
from robonix_pilot.executor.messages.fields import BATTERY, FLOAT32_MAX, Field

TOO_CLOSE = "too close to measure"
NOTHING = "nothing in range"
INVALID = "invalid reading"


@dataclass(frozen=True)
class Special:
    """Stands in a field that holds no plain measurement."""

    value: float | None  # None if nothing is known, so that no comparison holds
    words: str


def values_of(message: Any, battery: BatteryScale) -> dict[str, Any]:
    """A message's fields by name, with the special values replaced."""
    kind = Field.of_message(type(message))
    values = {name: getattr(message, name) for name in kind.fields}
    if kind.name == BATTERY:
        return values | {"percentage": battery.fraction(message)}
    return values | _MEANINGS[kind.name](message) if kind.name in _MEANINGS else values


def _distance(value: float, low: float, high: float) -> float | Special:
    """REP 117. Older drivers mark a bad reading by a finite value outside the sensor's range.

    The number is how far the way is known to be free.
    """
    if value == -math.inf:
        return Special(0.0, TOO_CLOSE)
    if value == math.inf or low < high < value:
        return Special(high if 0 < high < math.inf else FLOAT32_MAX, NOTHING)
    return Special(None, INVALID) if math.isnan(value) or value < low else value


def _range(message: Any) -> dict[str, Any]:
    return {"range": _distance(message.range, message.min_range, message.max_range)}


def _scan(message: Any) -> dict[str, Any]:
    low, high = message.range_min, message.range_max
    return {"ranges": [_distance(beam, low, high) for beam in message.ranges]}


def _satellite_fix(message: Any) -> dict[str, Any]:
    if message.status.status != message.status.STATUS_NO_FIX:
        return {}
    return dict.fromkeys(("latitude", "longitude", "altitude"), Special(None, "no fix"))


def _imu(message: Any) -> dict[str, Any]:
    parts = ("orientation", "angular_velocity", "linear_acceleration")
    absent = [part for part in parts if getattr(message, f"{part}_covariance")[0] == -1]
    return dict.fromkeys(absent, Special(None, "not measured"))


_MEANINGS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "sensor_msgs/Range": _range,
    "sensor_msgs/LaserScan": _scan,
    "sensor_msgs/NavSatFix": _satellite_fix,
    "sensor_msgs/Imu": _imu,
}
