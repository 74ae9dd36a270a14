"""Draws what the robot's camera sees: ray-cast walls and floor, with flat sprites in front."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robonix_pilot.sim.flat import OBJECTS, ROOMS, WALLS, Colour, Point, Thing, room_at

WIDTH, HEIGHT = 512, 384
_FOCAL = 360.0
_HORIZON = 150
EYE_M, _TABLE_M, _CEILING_M = 0.75, 0.42, 2.3
_NEAREST_M = 0.2
CAMERA_MATRIX = (_FOCAL, 0.0, WIDTH / 2 - 0.5, 0.0, _FOCAL, _HORIZON - 0.5, 0.0, 0.0, 1.0)
_WALL, _SKIRTING, _HALL_FLOOR = (238, 235, 228), (120, 115, 110), (175, 170, 160)
_WHITE, _INK = (250, 250, 250), (50, 50, 55)

Pixels = NDArray[Any]


class _Pen:
    """Draws in metres, right and up from a point on the floor, at that point's distance."""

    def __init__(self, pixels: Pixels, depth: float, left: float, lift: float) -> None:
        self._pixels = pixels
        self._scale = _FOCAL / depth
        self._origin = (WIDTH / 2 - left * self._scale, _HORIZON + (EYE_M - lift) * self._scale)

    def polygon(self, colour: Colour, *corners: Point) -> None:
        points = np.array([self._at(corner) for corner in corners], np.int32)
        cv2.fillPoly(self._pixels, [points], colour, cv2.LINE_AA)

    def rectangle(self, colour: Colour, x0: float, y0: float, x1: float, y1: float) -> None:
        self.polygon(colour, (x0, y0), (x1, y0), (x1, y1), (x0, y1))

    def oval(self, colour: Colour, centre: Point, radii: Point, line: float = 0.0) -> None:
        axes = (round(radii[0] * self._scale), round(radii[1] * self._scale))
        thickness = max(1, round(line * self._scale)) if line else cv2.FILLED
        cv2.ellipse(self._pixels, self._at(centre), axes, 0, 0, 360, colour, thickness, cv2.LINE_AA)

    def text(self, colour: Colour, words: str, centre: Point, height: float) -> None:
        font, size = cv2.FONT_HERSHEY_DUPLEX, height * self._scale / 22
        thickness = max(1, round(size * 1.6))
        (width, rise), _ = cv2.getTextSize(words, font, size, thickness)
        x, y = self._at(centre)
        corner = (x - width // 2, y + rise // 3)
        cv2.putText(self._pixels, words, corner, font, size, colour, thickness, cv2.LINE_AA)

    def _at(self, point: Point) -> tuple[int, int]:
        x, y = self._origin
        return round(x + point[0] * self._scale), round(y - point[1] * self._scale)


def draw(
    position: Point, yaw: float, spots: Mapping[str, Point], metres: Pixels | None = None
) -> Pixels:
    """The view as RGB rows. `spots` says where each object stands. `metres` gets its depth."""
    walls = _wall_depths(position, yaw)
    pixels = _background(walls, room_at(position))
    if metres is not None:
        below = np.arange(HEIGHT)[:, None] + 0.5 - _HORIZON
        flat = np.where(below > 0, EYE_M, EYE_M - _CEILING_M) * _FOCAL / below
        metres[:] = np.minimum(walls, flat)
    sprites: list[tuple[Point, float, Callable[[_Pen], None]]] = []
    for name, room in ROOMS.items():
        sprites.append((room.ahead(1.5), 1.1, partial(_sign, name)))
        sprites.append((room.table, 0.0, _table))
    sprites += [(spot, _TABLE_M, partial(_thing, OBJECTS[name])) for name, spot in spots.items()]
    # From the floor up, so that what stands on a table is drawn over it.
    for (x, y), lift, paint in sorted(sprites, key=lambda sprite: sprite[1] == _TABLE_M):
        east, north = x - position[0], y - position[1]
        depth = east * math.cos(yaw) + north * math.sin(yaw)
        in_front = walls > depth
        if depth > _NEAREST_M and in_front.any():
            hidden, before = pixels[:, ~in_front], None if metres is None else pixels.copy()
            paint(_Pen(pixels, depth, north * math.cos(yaw) - east * math.sin(yaw), lift))
            pixels[:, ~in_front] = hidden
            if metres is not None:
                metres[(pixels != before).any(axis=2)] = depth
    return pixels


def _wall_depths(position: Point, yaw: float) -> Pixels:
    """For each column, the distance along the camera's axis to the nearest wall."""
    left = (WIDTH / 2 - 0.5 - np.arange(WIDTH)) / _FOCAL
    ray_x, ray_y = math.cos(yaw) - left * math.sin(yaw), math.sin(yaw) + left * math.cos(yaw)
    nearest = np.full(WIDTH, 100.0)
    for x0, y0, x1, y1 in WALLS:
        to_x, to_y, run_x, run_y = x0 - position[0], y0 - position[1], x1 - x0, y1 - y0
        with np.errstate(divide="ignore", invalid="ignore"):
            cross = ray_x * run_y - ray_y * run_x
            depth = (to_x * run_y - to_y * run_x) / cross
            along = (to_x * ray_y - to_y * ray_x) / cross
        hit = (depth > 0) & (along >= 0) & (along <= 1)
        nearest = np.where(hit, np.minimum(nearest, depth), nearest)
    return nearest


def _background(walls: Pixels, room: str) -> Pixels:
    pixels = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    pixels[:_HORIZON] = _WHITE
    pixels[_HORIZON:] = ROOMS[room].floor if room in ROOMS else _HALL_FLOOR
    heights = np.array([[_CEILING_M], [0.08], [0.0]])
    rows = (_HORIZON + (EYE_M - heights) * _FOCAL / walls).clip(0, HEIGHT).astype(int)
    shades = np.outer(1 / (1 + 0.045 * walls), _WALL).astype(np.uint8)
    for column, (top, skirting, foot) in enumerate(rows.T.tolist()):
        pixels[top:skirting, column] = shades[column]
        pixels[skirting:foot, column] = _SKIRTING
    return pixels


def _sign(room: str, pen: _Pen) -> None:
    pen.rectangle(_INK, -0.5, 0.0, 0.5, 0.2)
    pen.text(_WHITE, room.replace("_", " ").upper(), (0.0, 0.1), 0.095)


def _table(pen: _Pen) -> None:
    for x in (-0.62, 0.56):
        pen.rectangle((150, 148, 145), x, 0.0, x + 0.06, 0.32)
    pen.polygon(_WHITE, (-0.68, 0.35), (0.68, 0.35), (0.56, 0.49), (-0.56, 0.49))
    pen.rectangle((195, 193, 190), -0.68, 0.31, 0.68, 0.35)


def _thing(thing: Thing, pen: _Pen) -> None:
    colour, dark, light = thing.rgb, _mix(thing.rgb, 0, 0.35), _mix(thing.rgb, 255, 0.35)
    pen.oval((215, 215, 215), (0.01, 0.0), (0.13, 0.022))
    if thing.shape == "cup":
        pen.oval(colour, (0.09, 0.13), (0.06, 0.065), line=0.024)
        pen.polygon(colour, (-0.1, 0.01), (0.06, 0.01), (0.085, 0.24), (-0.125, 0.24))
        pen.oval(colour, (-0.02, 0.01), (0.08, 0.022))
        pen.oval(light, (-0.02, 0.24), (0.105, 0.03))
        pen.oval(dark, (-0.02, 0.24), (0.092, 0.022))
        pen.polygon(light, (-0.078, 0.04), (-0.068, 0.035), (-0.08, 0.19), (-0.095, 0.195))
    elif thing.shape == "box":
        pen.rectangle(colour, -0.14, -0.01, 0.08, 0.19)
        pen.polygon(light, (-0.14, 0.19), (0.08, 0.19), (0.14, 0.25), (-0.08, 0.25))
        pen.polygon(dark, (0.08, -0.01), (0.14, 0.05), (0.14, 0.25), (0.08, 0.19))
        pen.rectangle(dark, -0.14, 0.145, 0.08, 0.15)
    elif thing.shape == "ball":
        for step in range(12):
            shade = dark if step == 0 else _mix(colour, 255, (step / 14) ** 2)
            radius = 0.13 * (1 - step / 13)
            pen.oval(shade, (-0.004 * step, 0.125 + 0.005 * step), (radius, radius))
    else:
        pen.polygon(dark, (-0.12, 0.28), (-0.085, 0.315), (0.125, 0.315), (0.125, 0.02), (0.09, 0))
        pen.polygon(_WHITE, (-0.1, 0.28), (-0.08, 0.305), (0.115, 0.305), (0.115, 0.03), (0.09, 0))
        pen.rectangle(colour, -0.12, -0.01, 0.09, 0.28)
        pen.rectangle(dark, -0.12, -0.01, -0.1, 0.28)
        pen.text(_INK, "BOOK", (-0.005, 0.19), 0.04)
        pen.rectangle(dark, -0.06, 0.12, 0.05, 0.126)


def _mix(colour: Colour, level: int, share: float) -> Colour:
    red, green, blue = (round(value + (level - value) * share) for value in colour)
    return red, green, blue
