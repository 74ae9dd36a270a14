"""Reads a compressed picture's size without decoding it: a small file can hold a huge picture.

OpenCV cannot do this. Its own pixel limit is read once from the environment, so it cannot follow
`camera.max_pixels`. Under its default, a PNG of 750 kB took 1.5 GB and 5.7 s of CPU to decode;
reading that header here takes 0.04 ms. Pillow could do it, but would be a 22 MB dependency.
"""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass

from robonix_pilot.core.images import ImageError

PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SEGMENTS = 4096
# As wire.results writes it on a provider's raw pixels.
_NETPBM = re.compile(rb"P([56])\n(\d{1,9}) (\d{1,9})\n255\n")
_TIFF_WIDTHS, _TIFF_HEIGHTS = (256, 322), (257, 323)  # of the picture, and of one tile


@dataclass(frozen=True)
class Header:
    codec: str
    width: int
    height: int


def read_header(data: bytes) -> Header:
    """The codec is told by the first bytes, because format labels are free text."""
    try:
        if data.startswith(b"\xff\xd8\xff"):
            return _jpeg(data)
        if data.startswith(PNG_MAGIC) and data[12:16] == b"IHDR":
            return Header("PNG", *struct.unpack_from(">II", data, 16))
        if data.startswith((b"II*\0", b"MM\0*")):
            return _tiff(data)
        if header := _NETPBM.match(data):
            return _netpbm(header, len(data))
    except struct.error:
        raise ImageError("the picture's header is cut off") from None
    raise ImageError("the data is not a JPEG, PNG or TIFF")


def _jpeg(data: bytes) -> Header:
    at = 2
    for _ in range(_JPEG_SEGMENTS):
        lead, marker, length = struct.unpack_from(">BBH", data, at)
        if lead != 0xFF or marker < 0xC0 or 0xD0 <= marker <= 0xDA:
            break
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            # A decoder would paint the missing part grey, and report no error.
            if data.rfind(b"\xff\xd9") < at:
                raise ImageError("the JPEG is cut off")
            return Header("JPEG", width, height)
        at += 1 if marker == 0xFF else 2 + length
    raise ImageError("the JPEG's header is damaged")


def _netpbm(header: re.Match[bytes], size: int) -> Header:
    channels, width, height = 1 if header[1] == b"5" else 3, int(header[2]), int(header[3])
    if size - header.end() < width * height * channels:
        raise ImageError("the Netpbm picture is cut off")
    return Header("Netpbm picture", width, height)


def _tiff(data: bytes) -> Header:
    order = "<" if data.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(order + "I", data, 4)
    (count,) = struct.unpack_from(order + "H", data, directory)
    width = height = 0
    for at in range(directory + 2, directory + 2 + 12 * count, 12):
        tag, kind, values = struct.unpack_from(order + "HHI", data, at)
        if tag not in _TIFF_WIDTHS + _TIFF_HEIGHTS:
            continue
        if kind not in (3, 4) or values != 1:
            raise ImageError("the TIFF's header is damaged")
        (value,) = struct.unpack_from(order + ("H" if kind == 3 else "I"), data, at + 8)
        if tag in _TIFF_WIDTHS:
            width = max(width, value)
        else:
            height = max(height, value)
    return Header("TIFF", width, height)
