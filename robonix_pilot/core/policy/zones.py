"""Keeps the robot where a zone's clause holds. From where it does not, the robot may only leave."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from robonix_pilot.core.calls import Call
from robonix_pilot.core.geometry import Point, Side, distance_to_side, points_along, sides_of
from robonix_pilot.core.state.conditions import Clause

MARGIN_M = 0.1  # for the noise of a pose, and for a base that turns about
SPACING_M = 0.05  # between the points of a way that are checked
MAX_POINTS = 200
ENTRY_WITHIN_M = 2.0  # further from where it was last seen outside, somebody else has moved it
MAX_ADVANCES = 2  # the entry, and one wrong way out

Forbids = Callable[[Point], bool]


@dataclass(frozen=True)
class Course:
    """Which way a call with no goal takes the robot, as far as its arguments tell."""

    name: str
    signs: tuple[tuple[str, bool], ...]
    heading_deg: float | None

    @classmethod
    def of(cls, call: Call, heading_deg: float | None) -> Course:
        numbers = [(key, value) for key, value in call.arguments.items() if _is_nonzero(value)]
        return cls(call.name, tuple(sorted((key, n > 0) for key, n in numbers)), heading_deg)

    def is_like(self, other: Course) -> bool:
        if (self.name, self.signs) != (other.name, other.signs):
            return False
        if self.heading_deg is None or other.heading_deg is None:
            return True
        return abs((self.heading_deg - other.heading_deg + 180) % 360 - 180) < 90


@dataclass
class _Intrusion:
    sides: list[Side]  # where the robot came in; its depth is the distance to the nearest
    deepest_m: float = -1.0  # that it may be; at first, any depth counts as an advance
    advances: int = 0
    barred: list[Course] = field(default_factory=list)

    def depth(self, point: Point) -> float:
        return min(distance_to_side(point, side) for side in self.sides)


class ZoneKeeper:
    """It outlasts each call. Otherwise a drive that is sent again and again would creep across."""

    def __init__(self, clause: Clause) -> None:
        self.clause = clause
        self._name = " or ".join(f"the zone '{name}'" for name in clause.zones)
        self._sides = [side for corners in clause.zones.values() for side in sides_of(corners)]
        self._outside: Point | None = None  # where the clause last held
        self._course: Course | None = None  # of the latest call
        self._intrusion: _Intrusion | None = None

    def why_not_start(
        self, here: Point, goal: Point | None, course: Course, forbids: Forbids
    ) -> str:
        if not forbids(here):
            self._outside, self._intrusion = here, None
            return ""
        intrusion = self._note_intrusion(here, forbids)
        cause = f"the robot has crossed the edge of {self._name}"
        if intrusion.advances > MAX_ADVANCES:
            return f"{cause}, and has not found the way back. An operator must drive it back"
        if goal is None:
            wrong_way = any(map(course.is_like, intrusion.barred))
        else:
            way = points_along(here, goal, SPACING_M, MAX_POINTS)
            wrong_way = any(intrusion.depth(p) > intrusion.deepest_m and forbids(p) for p in way)
        return f"{cause}, and may only go back. This call leads further" if wrong_way else ""

    def note_start(self, course: Course) -> None:
        self._course = course

    def why_not_go_on(self, before: Point, here: Point, forbids: Forbids) -> str:
        """The way between two poses counts too, so that a narrow zone is not jumped."""
        for point in points_along(before, here, SPACING_M, MAX_POINTS):
            intrusion, where = self._intrusion, f"on the way, at x {here.x:.2f}, y {here.y:.2f}"
            if not forbids(point):
                self._outside, self._intrusion = point, None
            elif intrusion is None:
                return f"{where}, the robot has crossed the edge of {self._name}"
            elif (depth := intrusion.depth(point)) > intrusion.deepest_m:
                return (
                    f"{where}, the robot went further from the edge of {self._name}, and not back"
                )
            else:
                intrusion.deepest_m = min(intrusion.deepest_m, depth + MARGIN_M)
        return ""

    def _note_intrusion(self, here: Point, forbids: Forbids) -> _Intrusion:
        if self._intrusion is None:
            self._intrusion = self._find_entry(here, forbids)
        intrusion = self._intrusion
        if (depth := intrusion.depth(here)) > intrusion.deepest_m:
            intrusion.advances += 1
            intrusion.barred += [self._course] if self._course else []
            intrusion.deepest_m = depth + MARGIN_M
        return intrusion

    def _find_entry(self, here: Point, forbids: Forbids) -> _Intrusion:
        if self._outside is None or self._outside.distance_to(here) > ENTRY_WITHIN_M:
            self._course = None
            return _Intrusion(self._sides)  # any side will do
        way = points_along(self._outside, here, SPACING_M, MAX_POINTS)
        entry = next(filter(forbids, way), here)
        side = min(self._sides, key=lambda one: distance_to_side(entry, one))
        return _Intrusion([side])


def _is_nonzero(value: object) -> bool:
    return type(value) in (int, float) and value != 0
