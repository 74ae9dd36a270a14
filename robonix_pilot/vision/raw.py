"""Decodes `sensor_msgs/Image`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from robonix_pilot.core.images import ImageError
from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.vision.picture import (
    DecodedPicture,
    Pixels,
    check_bytes,
    check_pixels,
    eight_bit,
    from_depth,
)


@dataclass(frozen=True)
class _Encoding:
    sample: str  # a NumPy type, without its byte order
    channels: int = 1
    to_bgr: int | None = None
    metres: float = 0.0  # a depth sample's unit
    planar: bool = False  # half as many rows again follow, holding the colour
    smallest: int = 1


# OpenCV names a mosaic by its second row and column, and ROS by its first.
BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}
_BY_DEPTH = {
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgr": (3, None),
    "rgba": (4, cv2.COLOR_RGB2BGR),
    "bgra": (4, None),
    "mono": (1, None),
}
_ENCODINGS = {
    **{f"{n}{8 * b}": _Encoding(f"u{b}", *rest) for n, rest in _BY_DEPTH.items() for b in (1, 2)},
    **{
        f"{name}{8 * size}": _Encoding(f"u{size}", 1, code, smallest=3)
        for name, code in BAYER.items()
        for size in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV12, planar=True),
    "nv21": _Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV21, planar=True),
    "8UC1": _Encoding("u1"),
    "8UC3": _Encoding("u1", 3),
    "8UC4": _Encoding("u1", 4),
    "16UC1": _Encoding("u2", metres=0.001),
    "32FC1": _Encoding("f4", metres=1.0),
}
ENCODINGS = tuple(_ENCODINGS)


def decode(frame: Any, settings: CameraSettings) -> DecodedPicture:
    encoding = _checked_encoding(frame, settings)
    if encoding.metres:
        return from_depth(decode_depth(frame, settings), settings)
    samples, grey = _samples(frame, encoding), encoding.channels == 1 and encoding.to_bgr is None
    pixels = eight_bit(samples[..., :3] if encoding.channels == 4 else samples, grey=grey)
    return DecodedPicture(
        pixels if encoding.to_bgr is None else cv2.cvtColor(pixels, encoding.to_bgr)
    )


def decode_depth(frame: Any, settings: CameraSettings) -> Pixels:
    """In metres."""
    encoding = _checked_encoding(frame, settings)
    unit = _ENCODINGS["16UC1"].metres if frame.encoding == "mono16" else encoding.metres
    if not unit:
        raise ImageError(f"depth must be 16UC1 or 32FC1, not {frame.encoding}")
    with np.errstate(invalid="ignore"):
        return _samples(frame, encoding) * np.float32(unit)


def _checked_encoding(frame: Any, settings: CameraSettings) -> _Encoding:
    encoding = _ENCODINGS.get(frame.encoding) or _ENCODINGS.get(frame.encoding.lower())
    if encoding is None:
        raise ImageError(
            f"the encoding {frame.encoding[:40]!r} is not supported; use {', '.join(ENCODINGS)}"
        )
    check_bytes(len(frame.data), settings)
    check_pixels(frame.width, frame.height, settings)
    _check_shape(frame, encoding)
    return encoding


def _check_shape(frame: Any, encoding: _Encoding) -> None:
    shares_colour = encoding.planar or encoding.channels == 2
    if (
        min(frame.width, frame.height) < encoding.smallest
        or (shares_colour and frame.width % 2)
        or (encoding.planar and frame.height % 2)
    ):
        raise ImageError(f"{frame.encoding} cannot be {frame.width}x{frame.height} pixels")


def _samples(frame: Any, encoding: _Encoding) -> Pixels:
    """The frame's samples without the rows' padding, in this machine's byte order."""
    sample = np.dtype((">" if frame.is_bigendian else "<") + encoding.sample)
    rows = frame.height * 3 // 2 if encoding.planar else frame.height
    row_bytes = frame.width * encoding.channels * sample.itemsize
    size, step = len(frame.data), frame.step
    # Some drivers leave the step at 0, and some spread a planar frame's size over its height.
    if size == row_bytes * rows and step * frame.height in (0, size):
        step = row_bytes
    if step < row_bytes or size != step * rows:
        raise ImageError(
            f"{size} bytes with step {frame.step} do not make "
            f"{frame.width}x{frame.height} pixels of {frame.encoding}"
        )
    data = np.frombuffer(frame.data, np.uint8).reshape(rows, step)[:, :row_bytes]
    samples = np.ascontiguousarray(data).view(sample).astype(encoding.sample, copy=False)
    return samples.reshape(rows, frame.width, -1) if encoding.channels > 1 else samples
