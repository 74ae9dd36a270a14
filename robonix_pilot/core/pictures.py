"""Pictures from cameras, results and attachments, made ready for the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from robonix_pilot.core.images import Found, Image, ImageError, NoImage
from robonix_pilot.core.ports import CameraSource, ImageScaler


@dataclass(frozen=True)
class PicturePreparer:
    cameras: CameraSource | None
    scaler: ImageScaler
    mode: str  # "attach": the planner sees them; "ask": only `look` does; or "off"
    limit: int

    async def scale(self, images: Sequence[Image], label: str) -> Found:
        scaled, notes = [], []
        for image in images[: self.limit]:
            name = image.label or label
            try:
                scaled.append(replace(await self.scaler(image), label=name))
            except ImageError as error:
                notes.append(f"The picture ({name}) cannot be read: {error}.")
        return tuple(scaled), notes

    async def capture(self, newer_than: float) -> Found:
        views = await self.cameras.capture(newer_than) if self.cameras is not None else ()
        return (
            tuple(view for view in views if isinstance(view, Image)),
            [
                f"There is no picture from camera {view.camera}: {view.reason}."
                for view in views
                if isinstance(view, NoImage)
            ],
        )
