"""The pictures of one turn: fresh ones, and those that are kept for `look`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from robonix_pilot.core.images import Found, Image
from robonix_pilot.core.pictures import PicturePreparer


class TurnPictures:
    def __init__(self, source: PicturePreparer, last_motion: Callable[[], float]) -> None:
        self.source = source
        self._last_motion = last_motion
        self._kept: tuple[Image, ...] = ()
        self._kept_at = 0.0

    async def capture(self) -> Found:
        return await self.source.capture(self._last_motion())

    async def for_look(self) -> Found:
        """The cameras', after those that were kept. A result's is out of date after a motion."""
        images, missing = await self.capture()
        kept = self._kept if self._kept_at > self._last_motion() else ()
        return (*kept, *images)[-self.source.limit :], missing

    def keep_attached(self, images: tuple[Image, ...]) -> None:
        if images:
            self._kept, self._kept_at = images, math.inf

    def keep_result(self, images: tuple[Image, ...]) -> None:
        if images and self.source.mode != "attach":  # or the planner has seen them itself
            self._kept, self._kept_at = images, time.monotonic()
