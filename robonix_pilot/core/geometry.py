"""Points and zones on the map, and where a call drives to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

MAX_CORNERS = 200

Corner = tuple[float, float]
Polygon = Sequence[Corner]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    frame: str = ""  # empty if it is not stated


def polygon_fault(corners: Polygon) -> str:
    """Why these corners enclose no plain area, or nothing."""
    if not 3 <= len(corners) <= MAX_CORNERS:
        return f"needs 3 to {MAX_CORNERS} corners"
    sides = list(zip(corners, [*corners[1:], corners[0]], strict=True))
    for (a, b), (c, d) in itertools.combinations(sides, 2):
        if _turn(a, b, c) * _turn(a, b, d) < 0 and _turn(c, d, a) * _turn(c, d, b) < 0:
            return "crosses itself; list its corners in order around it"
    return "" if sum(_turn(corners[0], *side) for side in sides) else "has no area"


def _turn(a: Corner, b: Corner, c: Corner) -> float:
    """Positive if c is to the left of the line from a to b."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def is_inside(point: Point, polygon: Polygon) -> bool:
    """The border counts as inside."""
    inside = False
    for (x0, y0), (x1, y1) in zip(polygon, [*polygon[1:], polygon[0]], strict=True):
        across = _turn((x0, y0), (x1, y1), (point.x, point.y))
        along = (point.x - x0) * (point.x - x1) + (point.y - y0) * (point.y - y1)
        if abs(across) < 1e-9 and along <= 0:
            return True
        if (y0 > point.y) != (y1 > point.y) and (across > 0) == (y1 > y0):
            inside = not inside
    return inside


def points_in(value: Any, places: Mapping[str, Point], frame: str = "") -> Iterator[Point]:
    """Each position in some JSON, in order: an object with x and y, or the name of a place."""
    if isinstance(value, str) and value in places:
        yield places[value]
    elif isinstance(value, list):
        for item in value:
            yield from points_in(item, places, frame)
    elif isinstance(value, Mapping):
        header = value["header"] if isinstance(value.get("header"), Mapping) else value
        frame = str(header.get("frame_id") or header.get("frame") or frame).lstrip("/")
        if "w" in value:  # a quaternion
            return
        if all(type(value.get(axis)) in (int, float) for axis in "xy"):
            yield Point(value["x"], value["y"], frame)
        for item in value.values():
            yield from points_in(item, places, frame)
