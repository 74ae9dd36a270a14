"""A camera's message as the array that a policy takes."""

from __future__ import annotations

import cv2
import numpy as np

from robonix_pilot.core.images import ImageError
from robonix_pilot.executor.drivers.vla.values import FaultError, Numbers
from robonix_pilot.executor.vla_keys import ImageSourceKeys
from robonix_pilot.ros.support.subscription import Received
from robonix_pilot.vision.scaler import decode_message


def picture_of(received: Received, given: ImageSourceKeys) -> Numbers:
    """RGB, scaled to fit and centred on black, as openpi's policies are trained. It blocks."""
    try:
        pixels = decode_message(received.message).pixels
    except ImageError as error:
        raise FaultError(f"the picture on {given.image.text()} cannot be read: {error}") from None
    width, height = given.size
    ratio = max(pixels.shape[1] / width, pixels.shape[0] / height)
    rows, columns = (max(1, int(side / ratio)) for side in pixels.shape[:2])
    method = cv2.INTER_AREA if ratio > 1 else cv2.INTER_LINEAR
    scaled = cv2.resize(pixels, (columns, rows), interpolation=method)
    picture = np.zeros((height, width, 3), np.uint8)
    top, left = (height - rows) // 2, (width - columns) // 2
    picture[top : top + rows, left : left + columns] = np.atleast_3d(scaled)[..., ::-1]
    return picture.transpose(2, 0, 1) if given.layout == "chw" else picture
