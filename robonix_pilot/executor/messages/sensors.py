"""Sensor values with a special meaning, put into words that a model cannot misread."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from robonix_pilot.executor.messages.fields import Field

TOO_CLOSE = "too close to measure"
NOTHING = "nothing in range"
INVALID = "invalid reading"

_FULLEST_FRACTION = 1.1  # a battery that is being charged may report a little more than 1


class Readings(list[Any]):
    """The beams of a scan. Each is a distance, or the words for why it is none."""

    def without_distance(self) -> dict[str, int]:
        return dict(Counter(item for item in self if isinstance(item, str)))


def values_of(message: Any) -> dict[str, Any]:
    """A message's fields by name, with the special values replaced."""
    kind = Field.of_message(type(message))
    values = {name: getattr(message, name) for name in kind.fields}
    return values | _MEANINGS[kind.name](message) if kind.name in _MEANINGS else values


def _distance(value: float, low: float, high: float) -> float | str:
    """REP 117. Older drivers mark a bad reading by a finite value outside the sensor's range."""
    if math.isinf(value):
        return NOTHING if value > 0 else TOO_CLOSE
    if low < high and value > high:
        return NOTHING
    return INVALID if math.isnan(value) or value < low else value


def _range(message: Any) -> dict[str, Any]:
    return {"range": _distance(message.range, message.min_range, message.max_range)}


def _scan(message: Any) -> dict[str, Any]:
    low, high = message.range_min, message.range_max
    return {"ranges": Readings(_distance(beam, low, high) for beam in message.ranges)}


def _battery(message: Any) -> dict[str, Any]:
    """The field should hold 0 to 1, but many drivers send 0 to 100."""
    fraction = message.percentage
    if fraction > _FULLEST_FRACTION:
        fraction /= 100
    return {"percentage": fraction if 0 <= fraction <= _FULLEST_FRACTION else math.nan}


def _satellite_fix(message: Any) -> dict[str, Any]:
    no_fix = message.status.status == message.status.STATUS_NO_FIX
    return dict.fromkeys(("latitude", "longitude", "altitude") if no_fix else (), "no fix")


def _imu(message: Any) -> dict[str, Any]:
    parts = ("orientation", "angular_velocity", "linear_acceleration")
    absent = [part for part in parts if getattr(message, f"{part}_covariance")[0] == -1]
    return dict.fromkeys(absent, "not measured")


_MEANINGS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "sensor_msgs/Range": _range,
    "sensor_msgs/LaserScan": _scan,
    "sensor_msgs/BatteryState": _battery,
    "sensor_msgs/NavSatFix": _satellite_fix,
    "sensor_msgs/Imu": _imu,
}
