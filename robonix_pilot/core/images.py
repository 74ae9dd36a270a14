"""Pictures on their way to the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

_NOISE = 12  # of 255


@dataclass(frozen=True)
class Image:
    """An encoded picture. Whatever the model is shown is a JPEG."""

    data: bytes = field(repr=False)
    label: str = ""  # told to the model, such as "camera front"
    width: int = 0  # zero until it has been decoded
    height: int = 0
    thumbnail: bytes = field(default=b"", repr=False, compare=False)  # a few raw pixels

    def looks_like(self, other: Image) -> bool:
        """False if any part has changed by more than a camera's noise."""
        if not self.thumbnail or len(self.thumbnail) != len(other.thumbnail):
            return self.data == other.data
        pairs = zip(self.thumbnail, other.thumbnail, strict=True)
        return all(abs(mine - theirs) <= _NOISE for mine, theirs in pairs)


@dataclass(frozen=True)
class NoImage:
    """Why a camera has no picture to give."""

    camera: str
    reason: str


class ImageError(ValueError):
    """A picture cannot be decoded; the message says why."""


Found = tuple[tuple[Image, ...], list[str]]
"""The pictures, and a sentence about each one that is missing."""


def caption(images: Sequence[Image]) -> str:
    return "; ".join(image.label for image in images)
