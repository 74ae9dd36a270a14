"""An occupancy grid, and where on it a robot can stand in front of a thing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from robonix_pilot.executor.pose import Pose, yaw_of
from robonix_pilot.executor.sightings import Sighting

BLOCKED = 99  # from here on a cell is a wall, or in a costmap too close to one
OWN_SIZE_M = 0.5  # what is blocked this near to a thing is the thing, or what it stands on
_FARTHER_M = (0.0, 0.25, 0.5)
_TURNS_DEG = sorted(range(-165, 181, 15), key=abs)


def spots_around(thing: Sighting, distance_m: float) -> Iterator[Pose]:
    """Poses that face it. The best is first: on the side from which it was seen."""
    front = math.atan2(thing.from_y - thing.y, thing.from_x - thing.x)
    for turn in _TURNS_DEG:
        for radius in (distance_m + more for more in _FARTHER_M):
            side = front + math.radians(turn)
            x, y = thing.x + radius * math.cos(side), thing.y + radius * math.sin(side)
            yield Pose(x, y, math.remainder(side + math.pi, math.tau), thing.frame)


class Grid:
    def __init__(self, message: Any) -> None:
        """From a `nav_msgs/OccupancyGrid`. Raises ValueError."""
        info = message.info
        if not info.resolution > 0 or not 0 < len(message.data) == info.width * info.height:
            raise ValueError("the map is empty, or its size does not fit its cells")
        at = info.origin.position
        self.origin = Pose(
            at.x, at.y, yaw_of(info.origin.orientation), message.header.frame_id.lstrip("/")
        )
        self.cell_m = float(info.resolution)
        self.cells = np.asarray(message.data, np.int8).reshape(info.height, info.width)

    def png(self) -> bytes:
        grey = np.where(self.cells < 0, 200, 255 - 2.55 * self.cells.clip(0, 100)).astype(np.uint8)
        return bytes(cv2.imencode(".png", grey[::-1])[1])

    def reachable_spot(
        self, thing: Sighting, distance_m: float, radius_m: float, robot: Pose
    ) -> Pose | None:
        """One that is free, has the thing in sight, and is joined to where the robot stands."""
        free = (self.cells >= 0) & (self.cells < BLOCKED)
        walls = (self.cells == 100) | (self.cells < 0)
        clearance = cv2.distanceTransform((~walls).astype(np.uint8), cv2.DIST_L2, 5) * self.cell_m
        _, regions = cv2.connectedComponents((free & (clearance >= radius_m)).astype(np.uint8))
        # The robot itself may stand closer to a wall than a goal should.
        (row, column), reach = self._cell(robot.x, robot.y), math.ceil(radius_m / self.cell_m)
        around = regions[
            max(0, row - reach) : max(0, row + reach + 1),
            max(0, column - reach) : max(0, column + reach + 1),
        ]
        joined = set(np.unique(around).tolist()) - {0}
        for spot in spots_around(thing, distance_m):
            if self._at(regions, spot.x, spot.y) in joined and self._in_sight(spot, thing):
                return spot
        return None

    def _in_sight(self, spot: Pose, thing: Sighting) -> bool:
        length = math.hypot(thing.x - spot.x, thing.y - spot.y)
        # From behind, a thing that hangs on a wall is hidden by that wall.
        facing = (spot.x - thing.x) * (thing.from_x - thing.x) + (spot.y - thing.y) * (
            thing.from_y - thing.y
        )
        way = np.arange(0, length - (OWN_SIZE_M if facing > 0 else self.cell_m), self.cell_m / 2)
        cos, sin = math.cos(spot.yaw), math.sin(spot.yaw)
        return all(self._at(self.cells, spot.x + m * cos, spot.y + m * sin) != 100 for m in way)

    def _at(self, values: Any, x: float, y: float) -> int | None:
        row, column = self._cell(x, y)
        inside = 0 <= row < values.shape[0] and 0 <= column < values.shape[1]
        return int(values[row, column]) if inside else None

    def _cell(self, x: float, y: float) -> tuple[int, int]:
        east, north = x - self.origin.x, y - self.origin.y
        cos, sin = math.cos(self.origin.yaw) / self.cell_m, math.sin(self.origin.yaw) / self.cell_m
        return math.floor(north * cos - east * sin), math.floor(east * cos + north * sin)
