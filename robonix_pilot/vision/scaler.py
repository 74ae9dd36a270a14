"""The way in to this package. NumPy and OpenCV load on first use, so importing it is cheap.

The functions block, and raise nothing but ImageError.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from robonix_pilot.core.images import Image, ImageError
from robonix_pilot.settings.camera import CameraSettings

if TYPE_CHECKING:
    from robonix_pilot.vision.picture import DecodedPicture, Pixels

_DEFAULTS = CameraSettings()


class Scaler:
    """A `core.ports.ImageScaler`."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings

    async def __call__(self, image: Image) -> Image:
        return await asyncio.to_thread(from_file, image.data, image.label, self._settings)


def from_file(data: bytes, label: str, settings: CameraSettings = _DEFAULTS) -> Image:
    """A JPEG of the set size from the bytes of a JPEG, PNG, TIFF or Netpbm picture."""
    with _opencv():
        from robonix_pilot.vision import compressed, picture

        return picture.to_jpeg(compressed.decode(data, "", settings), label, settings)


def from_message(message: Any, label: str, settings: CameraSettings = _DEFAULTS) -> Image:
    """A JPEG of the set size from a `sensor_msgs` Image or CompressedImage."""
    with _opencv():
        from robonix_pilot.vision import picture

        return picture.to_jpeg(decode_message(message, settings), label, settings)


def decode_message(message: Any, settings: CameraSettings = _DEFAULTS) -> DecodedPicture:
    with _opencv():
        from robonix_pilot.vision import compressed, raw

        if hasattr(message, "encoding"):
            return raw.decode(message, settings)
        return compressed.decode(bytes(message.data), message.format, settings)


def decode_depth(message: Any, settings: CameraSettings = _DEFAULTS) -> Pixels:
    """In metres."""
    with _opencv():
        from robonix_pilot.vision import compressed, raw

        if hasattr(message, "encoding"):
            return raw.decode_depth(message, settings)
        return compressed.decode_depth(bytes(message.data), message.format, settings)


def to_bgr8(image: Image) -> tuple[int, int, bytes]:
    """The width, height and pixels of a JPEG that this package made."""
    with _opencv():
        import cv2
        import numpy as np

        pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
        if pixels is None:
            raise ImageError("the JPEG is damaged")
        return pixels.shape[1], pixels.shape[0], pixels.tobytes()


@contextmanager
def _opencv() -> Iterator[None]:
    try:
        import cv2
    except ImportError as error:
        raise ImageError(
            f"OpenCV does not load ({error}); install opencv-python-headless"
        ) from None
    try:
        yield
    except cv2.error as error:
        raise ImageError(f"OpenCV cannot read the picture: {error.err}") from None
