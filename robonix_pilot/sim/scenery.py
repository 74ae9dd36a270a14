"""The flat for RViz: its map, and markers for the rooms, the objects and the robot."""

from __future__ import annotations

import array
from typing import Any

from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from robonix_pilot.sim.flat import DEPTH, OBJECTS, ROOMS, WALLS, WIDTH, Colour, Point
from robonix_pilot.sim.world import SimulatedWorld

_CELL_M = 0.1
_SHAPES = {"cup": Marker.CYLINDER, "box": Marker.CUBE, "ball": Marker.SPHERE, "book": Marker.CUBE}


def occupancy_grid() -> Any:
    grid = OccupancyGrid()
    grid.header.frame_id = "map"
    info = grid.info
    info.resolution = _CELL_M
    info.width, info.height = round(WIDTH / _CELL_M) + 1, round(DEPTH / _CELL_M) + 1
    info.origin.position.x = info.origin.position.y = -_CELL_M / 2
    cells = array.array("b", bytes(info.width * info.height))
    for wall in WALLS:
        x0, y0, x1, y1 = (round(metres / _CELL_M) for metres in wall)
        for row in range(y0, y1 + 1):
            for column in range(x0, x1 + 1):
                cells[row * info.width + column] = 100
    grid.data = cells
    return grid


def markers(world: SimulatedWorld) -> Any:
    """Always the same ids, so that each array replaces the last."""
    robot = _marker("robot", 0, Marker.CYLINDER, None, 0.2, 0.4, (235, 130, 30))
    found = [robot]
    for index, (name, room) in enumerate(ROOMS.items()):
        label = _marker("rooms", index, Marker.TEXT_VIEW_FACING, room.table, 1.0, 0.3, (60, 60, 60))
        label.text = name
        found.append(label)
    spots = world.spots()
    for index, (name, thing) in enumerate(OBJECTS.items()):
        shape = _SHAPES[thing.shape]
        found.append(_marker("objects", index, shape, spots.get(name), 0.55, 0.25, thing.rgb))
    return MarkerArray(markers=found)


def _marker(
    group: str, index: int, shape: int, spot: Point | None, z: float, size: float, rgb: Colour
) -> Any:
    """With no spot, the marker rides on the robot."""
    marker = Marker(ns=group, id=index, type=shape, frame_locked=spot is None)
    marker.header.frame_id = "map" if spot else "base_link"
    marker.pose.position.x, marker.pose.position.y = spot or (0.0, 0.0)
    marker.pose.position.z = z
    marker.scale.x = marker.scale.y = marker.scale.z = size
    marker.color = ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=1.0)
    return marker
