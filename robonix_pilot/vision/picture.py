"""A decoded picture, and the steps that every decoder shares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robonix_pilot.core.images import Image, ImageError
from robonix_pilot.settings.camera import CameraSettings

Pixels = NDArray[Any]

_THUMBNAIL = (24, 18)
_FARTHEST_GREY = 40  # keeps "far" apart from the black of "no reading"


@dataclass(frozen=True)
class DecodedPicture:
    pixels: Pixels  # 8 bits deep; grey or BGR
    note: str = ""  # what the model must know to read it


def check_bytes(size: int, settings: CameraSettings) -> None:
    if size > settings.max_bytes:
        raise ImageError(f"{size} bytes is more than camera.max_bytes ({settings.max_bytes})")


def check_pixels(width: int, height: int, settings: CameraSettings) -> None:
    if width < 1 or height < 1:
        raise ImageError(f"the picture is empty ({width}x{height})")
    if width * height > settings.max_pixels:
        raise ImageError(f"{width}x{height} is more than camera.max_pixels ({settings.max_pixels})")


def eight_bit(pixels: Pixels, *, grey: bool) -> Pixels:
    """Stretch 16-bit samples over the range that they use, which is often 10 or 12 bits of it."""
    if pixels.itemsize == 1:
        return pixels
    # Percentiles, so that a few dead or hot pixels do not set the range.
    dark, bright = np.percentile(pixels.ravel()[:: pixels.size // 100_000 | 1], (0.1, 99.9))
    if dark == bright:  # a small thing before a plain background, or nothing but the background
        dark, bright = pixels.min(), pixels.max()
    if dark == bright:
        return (pixels >> 8).astype(np.uint8)
    dark = dark if grey else 0  # an offset would change the colours
    stretched: Pixels = (pixels.astype(np.float32) - dark) * (255 / (bright - dark))
    return stretched.clip(0, 255).astype(np.uint8)


def from_depth(metres: Pixels, settings: CameraSettings) -> DecodedPicture:
    """Shade by a fixed range, so that one grey is one distance in every frame."""
    far = settings.depth_range_m
    with np.errstate(invalid="ignore"):
        valid = np.isfinite(metres) & (metres > 0)
    if not valid.any():
        raise ImageError("the depth picture has no valid reading")
    share = np.where(valid, metres, far).clip(max=far) / far
    grey = np.where(valid, np.rint(255 - share * (255 - _FARTHEST_GREY)), 0).astype(np.uint8)
    return DecodedPicture(
        grey, f"depth: white is 0 m, dark grey is {far:g} m or more, black is no reading"
    )


def to_jpeg(picture: DecodedPicture, label: str, settings: CameraSettings) -> Image:
    """Scale down and encode. The label states the scale, which pixel coordinates depend on."""
    pixels, notes = picture.pixels, [picture.note] if picture.note else []
    height, width = pixels.shape[:2]
    if (scale := settings.size_px / max(width, height)) < 1:
        size = (max(1, round(width * scale)), max(1, round(height * scale)))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        notes.append(f"{size[0]}x{size[1]} pixels, scaled from {width}x{height}")
    encoded, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, settings.jpeg_quality])
    if not encoded:
        raise ImageError("the picture cannot be encoded as a JPEG")
    if notes:
        label = f"{label} ({'; '.join(notes)})".lstrip()
    thumbnail = cv2.resize(pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA).tobytes()
    return Image(data.tobytes(), label, pixels.shape[1], pixels.shape[0], thumbnail)
