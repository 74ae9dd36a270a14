"""Points and zones on the map, and where a call drives to."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

MAX_CORNERS = 200
_ROTATIONS = ("orientation", "rotation", "quaternion")

Corner = tuple[float, float]
Polygon = Sequence[Corner]
Side = tuple[Corner, Corner]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    frame: str = ""  # empty if it is not stated

    def distance_to(self, other: Point) -> float:
        return math.hypot(self.x - other.x, self.y - other.y)


def sides_of(corners: Polygon) -> list[Side]:
    return list(zip(corners, [*corners[1:], corners[0]], strict=True))


def distance_to_side(point: Point, side: Side) -> float:
    (x0, y0), (x1, y1) = side
    dx, dy = x1 - x0, y1 - y0
    along = ((point.x - x0) * dx + (point.y - y0) * dy) / (dx * dx + dy * dy or 1)
    along = min(1, max(0, along))
    return point.distance_to(Point(x0 + along * dx, y0 + along * dy))


def points_along(start: Point, end: Point, spacing: float, limit: int) -> Iterator[Point]:
    """On the straight line after `start`, and at most `limit` of them. The last one is `end`."""
    count = max(1, min(limit, math.ceil(start.distance_to(end) / spacing)))
    for step in range(1, count + 1):
        share = step / count
        x, y = start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)
        yield Point(x, y, end.frame)


def polygon_fault(corners: Polygon) -> str:
    """Why these corners enclose no plain area, or nothing."""
    if not 3 <= len(corners) <= MAX_CORNERS:
        return f"needs 3 to {MAX_CORNERS} corners"
    sides = sides_of(corners)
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
    for (x0, y0), (x1, y1) in sides_of(polygon):
        across = _turn((x0, y0), (x1, y1), (point.x, point.y))
        along = (point.x - x0) * (point.x - x1) + (point.y - y0) * (point.y - y1)
        if abs(across) < 1e-9 and along <= 0:
            return True
        if (y0 > point.y) != (y1 > point.y) and (across > 0) == (y1 > y0):
            inside = not inside
    return inside


def points_in(value: Any, places: Mapping[str, Point], frame: str = "") -> Iterator[Point | None]:
    """Each position in some JSON, in order: an object with x and y, or the name of a place.

    None stands for an object that has only one of the two.
    """
    if isinstance(value, str) and value in places:
        yield places[value]
    elif isinstance(value, list):
        for item in value:
            yield from points_in(item, places, frame)
    elif isinstance(value, Mapping):
        header = value["header"] if isinstance(value.get("header"), Mapping) else value
        frame = str(header.get("frame_id") or header.get("frame") or frame).lstrip("/")
        if all(type(value.get(axis)) in (int, float) for axis in "xy"):
            yield Point(value["x"], value["y"], frame)
        elif "x" in value or "y" in value:
            yield None
        for key, item in value.items():
            if key not in _ROTATIONS:
                yield from points_in(item, places, frame)
