"""The flat's geometry, in metres in the `map` frame: four rooms off a hall that ends in a dock."""

from __future__ import annotations

import math
from dataclasses import dataclass

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # x0, y0, x1, y1
Colour = tuple[int, int, int]

WIDTH, DEPTH = 9.0, 8.0
HALL = "hall"
_HALL_Y = 4.0
_REACH = 1.0  # from where the robot stands to the room's table
_CLEARANCE = 0.25  # from a wall to the robot's centre
_SPACING = 0.33  # between objects on a table


@dataclass(frozen=True)
class Room:
    box: Box
    stand: Point  # in line with the room's door
    yaw: float  # faces the table
    floor: Colour

    def ahead(self, forward: float, left: float = 0.0) -> Point:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.stand
        return x + forward * cos - left * sin, y + forward * sin + left * cos

    @property
    def table(self) -> Point:
        return self.ahead(_REACH)

    def spot(self, index: int, count: int) -> Point:
        """Where one of `count` objects stands on the table."""
        return self.ahead(_REACH, ((count - 1) / 2 - index) * _SPACING)


@dataclass(frozen=True)
class Thing:
    shape: str
    rgb: Colour
    home: str


ROOMS = {
    "kitchen": Room((0, 5, 4.5, 8), (2.0, 6.2), math.pi / 2, (205, 205, 200)),
    "living_room": Room((0, 0, 4.5, 3), (2.0, 1.8), -math.pi / 2, (190, 170, 145)),
    "bedroom": Room((4.5, 0, 9, 3), (6.0, 1.8), -math.pi / 2, (185, 175, 185)),
    "office": Room((4.5, 5, 9, 8), (6.0, 6.2), math.pi / 2, (160, 168, 175)),
    "dock": Room((7, 3, 9, 5), (7.4, _HALL_Y), 0.0, (140, 140, 140)),
}

OBJECTS = {
    "red cup": Thing("cup", (215, 25, 25), "kitchen"),
    "blue box": Thing("box", (30, 80, 220), "living_room"),
    "green ball": Thing("ball", (25, 170, 55), "bedroom"),
    "yellow book": Thing("book", (250, 215, 20), "office"),
}

WALLS: tuple[Box, ...] = (
    (0, 0, WIDTH, 0),
    (0, DEPTH, WIDTH, DEPTH),
    (0, 0, 0, DEPTH),
    (WIDTH, 0, WIDTH, DEPTH),
    (4.5, 0, 4.5, 3),
    (4.5, 5, 4.5, DEPTH),
    # The hall's two sides. The gaps are the doors.
    *((x0, y, x1, y) for y in (3, 5) for x0, x1 in ((0, 1.5), (2.5, 5.5), (6.5, WIDTH))),
)


def room_at(point: Point) -> str:
    for name, room in ROOMS.items():
        x0, y0, x1, y1 = room.box
        if x0 <= point[0] <= x1 and y0 <= point[1] <= y1:
            return name
    return HALL


def is_free(point: Point) -> bool:
    """Whether the robot can stand there."""
    x, y = point
    walls = (math.hypot(max(x0 - x, 0, x - x1), max(y0 - y, 0, y - y1)) for x0, y0, x1, y1 in WALLS)
    return 0 < x < WIDTH and 0 < y < DEPTH and min(walls) >= _CLEARANCE


def route(start: Point, goal: Point) -> list[Point]:
    """The waypoints. Between rooms they lead through the doors, and along the hall's middle."""
    out, back_in = _to_the_hall(start), _to_the_hall(goal)
    if room_at(start) == room_at(goal) != HALL and not (_in_a_door(start) or _in_a_door(goal)):
        return [goal]
    if math.isclose(out[-1][0], back_in[-1][0]):  # straight across the hall
        out, back_in = out[:-1], back_in[:-1]
    return [*out, *reversed(back_in), goal]


def _in_a_door(point: Point) -> bool:
    return abs(abs(point[1] - _HALL_Y) - 1) < _CLEARANCE


def _to_the_hall(point: Point) -> list[Point]:
    x, y = point
    if (room := room_at(point)) in (HALL, "dock") or math.isclose(x, ROOMS[room].stand[0]):
        return [(x, _HALL_Y)]
    door = ROOMS[room].stand[0]
    return [(door, y), (door, _HALL_Y)]
