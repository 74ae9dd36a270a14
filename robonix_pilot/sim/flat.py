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


def route(start: Point, room: str) -> list[Point]:
    """The waypoints to a room, from anywhere that an earlier route can have left the robot."""
    goal = ROOMS[room].stand
    if math.isclose(start[0], goal[0]):
        return [goal]
    return [(start[0], _HALL_Y), (goal[0], _HALL_Y), goal]
