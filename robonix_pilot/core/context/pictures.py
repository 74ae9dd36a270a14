"""Pictures from cameras, results and attachments, made ready for the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.images import Image, ImageError, NoImage
from robonix_pilot.core.parts import Parts

Pictures = tuple[tuple[Image, ...], list[str]]
"""The pictures, and a sentence about each one that is missing."""


async def scale_all(parts: Parts, images: Sequence[Image], label: str) -> Pictures:
    scaled, notes = [], []
    for image in images[: parts.turn.max_images]:
        name = image.label or label
        try:
            scaled.append(replace(await parts.scale_image(image), label=name))
        except ImageError as error:
            notes.append(f"The picture ({name}) cannot be read: {error}.")
    return tuple(scaled), notes


async def capture_all(parts: Parts, newer_than: float) -> Pictures:
    views = await parts.cameras.capture(newer_than) if parts.cameras else ()
    return (
        tuple(view for view in views if isinstance(view, Image)),
        [
            f"There is no picture from camera {view.camera}: {view.reason}."
            for view in views
            if isinstance(view, NoImage)
        ],
    )


def caption(images: Sequence[Image]) -> str:
    return "; ".join(image.label for image in images)
