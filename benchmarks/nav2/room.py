"""A room of 8 by 6 m, with a thin wall and a thick block in it."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

CORNER, SIZE_M, CELL_M = (-3.0, -3.0), (8.0, 6.0), 0.05
BOXES = np.array(  # left, bottom, right, top
    [
        (-3.0, -3.0, 5.0, -2.9),
        (-3.0, 2.9, 5.0, 3.0),
        (-3.0, -3.0, -2.9, 3.0),
        (4.9, -3.0, 5.0, 3.0),
        (1.5, 1.2, 1.7, 3.0),  # the thin wall
        (-3.0, -3.0, -1.0, -1.0),  # the block
    ]
)
PLACES = {
    "home": {"x": 0.0, "y": 0.0},
    "kitchen": {"x": 2.0, "y": -1.0, "yaw_deg": 90.0},
    "door": {"x": 1.0, "y": -1.5},
    "cupboard": {"x": -1.2, "y": -1.8},  # just inside the block
    "moon": {"x": 50.0, "y": 50.0},
}
DOCK = (0.0, 1.8, 1.57)


def write_map(folder: Path) -> Path:
    columns, rows = (round(metres / CELL_M) for metres in SIZE_M)
    free = np.full((rows, columns), 254, np.uint8)
    for left, bottom, right, top in np.rint((BOXES - CORNER * 2) / CELL_M).astype(int):
        free[bottom:top, left:right] = 0
    cv2.imwrite(str(folder / "map.pgm"), free[::-1])
    about = {"image": "map.pgm", "resolution": CELL_M, "origin": [*CORNER, 0.0], "negate": 0}
    about |= {"occupied_thresh": 0.65, "free_thresh": 0.2}
    (folder / "map.yaml").write_text(yaml.safe_dump(about))
    return folder / "map.yaml"


def ranges(x: float, y: float, angles: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far each beam goes before it enters a box."""
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)[:, None, :] + 1e-12
    edges = [(BOXES[None, :, part] - (x, y)) / directions for part in (slice(2), slice(2, 4))]
    enters, leaves = np.minimum(*edges).max(axis=2), np.maximum(*edges).min(axis=2)
    return np.where((enters > 0) & (enters <= leaves), enters, np.inf).min(axis=1)
