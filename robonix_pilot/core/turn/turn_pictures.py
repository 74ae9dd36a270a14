"""The pictures of one turn: in the history if the planner sees, and else kept for `look`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.context.pictures import Found, Pictures
from robonix_pilot.core.context.prompts import UNSEEN_PICTURE
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.turn.reporter import TurnReporter


class TurnPictures:
    def __init__(
        self,
        source: Pictures,
        transcript: Transcript,
        reporter: TurnReporter,
        last_motion: Callable[[], float],
    ) -> None:
        self.source = source
        self.planner_sees = source.mode == "attach"
        self._transcript = transcript
        self._reporter = reporter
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

    def show(self, message: UserMessage) -> None:
        """Add a message to the history."""
        if message.images and not (self.planner_sees and message.origin is Origin.FRAME):
            self._kept = message.images
            self._kept_at = math.inf if message.origin is Origin.USER else time.monotonic()
        if message.images and not self.planner_sees:
            text = f"{message.text} {UNSEEN_PICTURE[self.source.mode]}"
            message = replace(message, text=text, images=())
        self._transcript.append(message)
        for image in message.images:
            self._reporter.emit(ImageShown(image))
