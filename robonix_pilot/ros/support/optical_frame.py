"""Finds a camera's optical frame: x right, y down, z ahead.

Some drivers and simulators stamp their pictures in the camera's body frame instead: x ahead, z up.
"""

from __future__ import annotations

import numpy as np

from robonix_pilot.ros.support.tf_buffer import Matrix, TfBuffer, TransformError

_FROM_BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # an optical frame in its body frame
_SAME = 0.02  # in metres, and in radians
_DOWNWARD = 0.35  # of an axis that points at least 20 degrees below the horizon


def optical_frame(tf: TfBuffer, stamped: str, world: str, stamp: float) -> str:
    """For pictures that are stamped in `stamped`. z is up in `world`. Raises TransformError."""
    if _says_optical(stamped):
        return stamped
    below = {
        name: pose
        for name, pose in tf.fixed_below(stamped).items()
        if _says_optical(name) or np.allclose(pose[:3, :3], _FROM_BODY, atol=_SAME)
    }
    if below:
        first, *others = sorted(below)
        if all(np.allclose(below[other], below[first], atol=_SAME) for other in others):
            return first
        remedy = f"its optical frame is one of {', '.join(sorted(below)):.300}"
    elif _lies_like_optical(tf.at(world, stamped, stamp), stamped):
        return stamped
    else:
        remedy = f"publish one, such as '{stamped}_optical'"
    raise TransformError(
        f"the pictures are stamped in '{stamped}', which does not look like an optical frame "
        f"(z ahead, y down); {remedy}, and stamp them in that, or name it in optical_frame"
    )


def _says_optical(frame: str) -> bool:
    return "optical" in frame.lower()


def _lies_like_optical(pose: Matrix, name: str) -> bool:
    """A body frame's y is level. One that hangs upside down is like a camera that looks down."""
    _, y_down, z_down = -pose[2, :3] > _DOWNWARD
    return bool(y_down or (z_down and not name.endswith("link")))
