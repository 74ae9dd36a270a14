"""A camera's geometry, from its `sensor_msgs/CameraInfo`.

A spot in the picture is `u` and `v`, from 0 to 1 from the top left corner, so that it is the same
at every size of the picture. Points are in the optical frame: x right, y down, z ahead.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robonix_pilot.core.images import ImageError

Array = NDArray[Any]
_NO_MOVE = np.zeros(3)
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # one name since 5.0
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)


@dataclass(frozen=True)
class Box:
    """Something that a detector has found."""

    what: str
    score: float
    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


class CameraModel:
    def __init__(self, info: Any, *, rectified: bool) -> None:
        """Raises ImageError."""
        self.frame = info.header.frame_id.lstrip("/")
        rectified = rectified and info.p[0] > 0
        matrix = np.reshape(info.p, (3, 4))[:, :3] if rectified else np.reshape(info.k, (3, 3))
        self._matrix = np.array(matrix, float)
        self._distortion = np.array(info.d if any(info.d) and not rectified else [0] * 5, float)
        self._fisheye = info.distortion_model == "equidistant" and self._distortion.any()
        roi = info.roi
        self._size = np.array([roi.width or info.width, roi.height or info.height], float)
        self._corner = np.array([roi.x_offset, roi.y_offset]) - 0.5  # a pixel's centre is whole
        numbers = np.array([matrix[0, 0], matrix[1, 1], *self._size])
        if not (np.isfinite(matrix).all() and (numbers > 0).all()):
            raise ImageError("the camera is not calibrated: its camera_info has no focal length")
        if len(self._distortion) not in ((4,) if self._fisheye else (4, 5, 8, 12, 14)):
            raise ImageError(f"the distortion model {info.distortion_model!r:.40} is not supported")

    @property
    def aspect(self) -> float:
        return float(self._size[0] / self._size[1])

    @property
    def field_of_view_deg(self) -> float:
        """From the left edge to the right."""
        (left, _, _), (right, _, _) = self.rays([(0, 0.5), (1, 0.5)])
        return math.degrees(math.atan(right) - math.atan(left))

    def rays(self, spots: Any) -> Array:
        """For each spot, the point that it shows at a depth of 1."""
        pixels = (np.asarray(spots, float) * self._size + self._corner).reshape(-1, 1, 2)
        if self._fisheye:
            flat = cv2.fisheye.undistortPoints(pixels, self._matrix, self._distortion)
        else:
            same = np.eye(3)
            flat = _undistort(
                pixels, self._matrix, self._distortion, R=same, P=same, criteria=_UNTIL
            )
        return np.hstack([flat.reshape(-1, 2), np.ones((len(pixels), 1))])

    def spots(self, points: Any) -> Array:
        """Where each point shows. The points must be ahead of the camera."""
        project: Any = cv2.fisheye.projectPoints if self._fisheye else cv2.projectPoints
        ahead = np.asarray(points, float).reshape(-1, 1, 3)
        pixels = project(ahead, _NO_MOVE, _NO_MOVE, self._matrix, self._distortion)[0]
        spots: Array = (pixels.reshape(-1, 2) - self._corner) / self._size
        return spots


def is_rectified(topic: str) -> bool:
    """By ROS's convention for names: `image_rect`, `image_rect_color`."""
    return "image_rect" in topic


def heading_deg(direction: Array) -> float:
    """Of a direction on the map."""
    return round(math.degrees(math.atan2(direction[1], direction[0])), 1) + 0.0
