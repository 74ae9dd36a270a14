"""One moment of a camera, and the points on the map that its pixels show. It needs no ROS."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from robonix_pilot.core.images import ImageError
from robonix_pilot.vision.camera_model import Array, Box, CameraModel

MIN_VALID_SHARE = 0.3  # of the depth samples in a box
NEAR_SIDE = 0.3  # this quantile of them is the thing, and the farther ones may be its background
MAX_FLOOR_M = 8.0  # farther away, a small error in the camera's tilt moves the point by metres
THUMBNAIL_PX = 96
_MAX_POINTS = 100_000


@dataclass(frozen=True)
class View:
    pixels: Array  # BGR or grey
    camera: CameraModel
    pose: Array  # of the optical frame on the map, as a 4x4 matrix
    depth: Array | None = None  # metres, aligned with the pixels, at any size
    boxes: tuple[Box, ...] = ()  # from a detector's topic

    @property
    def position(self) -> Array:
        return self.pose[:3, 3]

    def direction(self, u: float, v: float) -> Array:
        """On the map. Its length is that of one metre of depth."""
        direction: Array = self.pose[:3, :3] @ self.camera.rays([(u, v)])[0]
        return direction

    def point(self, box: Box) -> Array | None:
        """None if there is no depth, and the floor does not tell either. Raises ImageError."""
        if self.depth is None:
            return self._on_the_floor(box)
        if (depth := self.depth_in(box)) is None:
            raise ImageError("the depth has a hole there: it may be too near, too far, or shiny")
        point: Array = self.position + depth * self.direction(*box.centre)
        return point

    def depth_in(self, box: Box) -> float | None:
        """In the middle half of a box, or at the one pixel of a box with no size."""
        assert self.depth is not None
        spans = (box.top, box.bottom), (box.left, box.right)
        rows, columns = (
            _span(low + (high - low) / 4, high - (high - low) / 4, size)
            for (low, high), size in zip(spans, self.depth.shape, strict=True)
        )
        samples = self.depth[rows, columns]
        with np.errstate(invalid="ignore"):
            valid = np.sort(samples[np.isfinite(samples) & (samples > 0)])
        enough = len(valid) >= MIN_VALID_SHARE * samples.size
        return float(valid[int(NEAR_SIDE * len(valid))]) if enough else None

    def free_space_behind(self, point: Array) -> float | None:
        """How far the camera sees past a point; below 0 it is hidden. None if it is out of view."""
        ahead = self.pose[:3, :3].T @ (point - self.position)
        if self.depth is None or ahead[2] <= 0:
            return None
        (u, v), size = self.camera.spots(ahead)[0], 0.02
        # Far outside the picture, the distortion's polynomial can fold a point back into it.
        if not (
            0.1 < u < 0.9
            and 0.1 < v < 0.9
            and np.allclose(self.camera.rays([(u, v)])[0], ahead / ahead[2], atol=0.01)
        ):
            return None
        depth = self.depth_in(Box("", 0, u - size, v - size, u + size, v + size))
        return None if depth is None else depth - float(ahead[2])

    def thumbnail(self, box: Box) -> bytes:
        """A small JPEG of the box and a little around it."""
        (height, width), margin = self.pixels.shape[:2], 0.06 if box.left < box.right else 0.2
        rows = _span(box.top - margin, box.bottom + margin, height)
        part = self.pixels[rows, _span(box.left - margin, box.right + margin, width)]
        scale = min(1.0, THUMBNAIL_PX / max(part.shape[:2]))
        size = [max(1, round(side * scale)) for side in part.shape[1::-1]]
        return bytes(cv2.imencode(".jpg", cv2.resize(part, size, interpolation=cv2.INTER_AREA))[1])

    def _on_the_floor(self, box: Box) -> Array | None:
        """Where the box's lower edge meets z = 0."""
        down = self.direction(box.centre[0], box.bottom)
        cut_off = box.bottom >= 0.99 and box.top < box.bottom
        if cut_off or down[2] >= 0 or self.position[2] <= 0:
            return None
        way = down * (-self.position[2] / down[2])
        return self.position + way if math.hypot(*way[:2]) <= MAX_FLOOR_M else None


def aligned(depth: Array, own: CameraModel, colour: CameraModel, pose: Array) -> Array:
    """A depth picture as the colour camera would see it. `pose` is its own frame's in that one."""
    step = math.ceil(math.sqrt(depth.size / _MAX_POINTS))
    with np.errstate(invalid="ignore"):
        rows, columns = np.nonzero((np.isfinite(depth) & (depth > 0))[::step, ::step])
    # Coarser than the samples are, so that each cell gets one.
    cells = depth.shape[1] / step * colour.field_of_view_deg / own.field_of_view_deg / 1.5
    size = np.array([cells, cells / colour.aspect]).clip(1).astype(int)
    result = np.full(size[::-1], np.inf)
    if len(rows):
        spots = (np.stack([columns, rows], axis=1) * step + 0.5) / depth.shape[::-1]
        points = own.rays(spots) * depth[rows * step, columns * step, None]
        points = points @ pose[:3, :3].T + pose[:3, 3]
        if len(points := points[points[:, 2] > 0]):
            at = np.floor(colour.spots(points) * size).clip(-1, size).astype(int)
            inside = ((at >= 0) & (at < size)).all(axis=1)
            np.minimum.at(result, (at[inside, 1], at[inside, 0]), points[inside, 2])
    return result


def _span(low: float, high: float, size: int) -> slice:
    first = min(size - 1, max(0, int(low * size)))
    return slice(first, max(first + 1, round(high * size)))
