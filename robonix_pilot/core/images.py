"""Pictures on their way to the model."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Image:
    """An encoded picture. Whatever the model is shown is a JPEG."""

    data: bytes = field(repr=False)
    label: str = ""  # told to the model, such as "camera front"
    width: int = 0  # zero until it has been decoded
    height: int = 0


@dataclass(frozen=True)
class NoImage:
    """Why a camera has no picture to give."""

    camera: str
    reason: str


class ImageError(ValueError):
    """A picture cannot be decoded; the message says why."""
