"""Decodes picture files and `sensor_msgs/CompressedImage`, compressedDepth included."""

from __future__ import annotations

import struct

import cv2
import numpy as np

from robonix_pilot.core.images import ImageError
from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.vision.headers import PNG_MAGIC, read_header
from robonix_pilot.vision.picture import (
    DecodedPicture,
    Pixels,
    check_bytes,
    check_pixels,
    eight_bit,
    from_depth,
)
from robonix_pilot.vision.raw import BAYER

_DEPTH_HEADER = struct.Struct("<iff")  # a format code, then A and B of depth = A / (value - B)


def decode(data: bytes, label: str, settings: CameraSettings) -> DecodedPicture:
    """`label` is the message's `format`: "ORIGINAL; CODEC compressed ORDER", or anything else."""
    check_bytes(len(data), settings)
    original, _, transport = (part.strip() for part in label.lower().partition(";"))
    has_depth_header = data.startswith(PNG_MAGIC, _DEPTH_HEADER.size)
    if has_depth_header or "compresseddepth" in transport or original in ("16uc1", "32fc1"):
        return from_depth(decode_depth(data, label, settings), settings)
    pixels, mosaic = _pixels(data, settings), BAYER.get(original.rstrip("168"))
    pixels = eight_bit(pixels, grey=pixels.ndim == 2 and not mosaic)
    if pixels.ndim == 2 and mosaic:
        pixels = cv2.cvtColor(pixels, mosaic)
    elif pixels.ndim == 3 and "compressed rgb" in transport:
        # Only the last word gives the order in which the channels were stored.
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return DecodedPicture(pixels)


def decode_depth(data: bytes, label: str, settings: CameraSettings) -> Pixels:
    """In metres."""
    check_bytes(len(data), settings)
    original, _, transport = (part.strip() for part in label.lower().partition(";"))
    if "rvl" in transport:
        raise ImageError("RVL depth is not supported; set the publisher's format to png")
    has_header = data.startswith(PNG_MAGIC, _DEPTH_HEADER.size)
    values = _pixels(data[_DEPTH_HEADER.size :] if has_header else data, settings)
    if values.dtype != np.uint16 or values.ndim != 2 or (original == "32fc1" and not has_header):
        raise ImageError(
            "depth as a JPEG or an 8-bit picture has lost its distances; "
            "use the raw or the compressedDepth topic"
        )
    if original != "32fc1":
        return values * np.float32(0.001)
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, a / (values.astype(np.float32) - b), 0)


def _pixels(data: bytes, settings: CameraSettings) -> Pixels:
    header = read_header(data)
    check_pixels(header.width, header.height, settings)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise ImageError(f"the {header.codec} is damaged")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise ImageError(f"a {header.codec} of {pixels.dtype} samples is not supported")
    return pixels
