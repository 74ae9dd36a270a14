"""The tools `look` and `watch`, and the questions of the policy's `until`."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence

from robonix_pilot.core.chat import Purpose, Request
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.core.ports import Model
from robonix_pilot.core.text import words_of
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_pictures import TurnPictures

LOOK_PROMPT = "Answer the question about the picture briefly. Say so if it does not show that."
YES_OR_NO = "Answer yes or no."
WATCH_PERIOD_S = 0.5
BLIND_FOR_S = 10.0  # a watch fails once it has had no picture for this long
NEWS_EVERY_S = 30.0


class Looking:
    def __init__(
        self,
        reporter: TurnReporter,
        pictures: TurnPictures,
        model: Model | None,
    ) -> None:
        self._reporter = reporter
        self._pictures = pictures
        self._model = model

    async def look(self, step: PlanStep) -> str:
        images, missing = await self._pictures.for_look()
        if not images:
            raise RefusedError(" ".join(missing) or "the robot has no camera")
        return " ".join([await self._ask(step.call.arguments["question"], images), *missing])

    async def watch(self, step: PlanStep) -> str:
        answer = await self.wait_for_yes(step.call.arguments["question"], step.progress)
        return f"it has happened: {answer}"

    async def says_yes(self, question: str) -> bool:
        images, missing = await self._pictures.source.capture(time.monotonic())
        if not images:
            raise RefusedError(" ".join(missing) or "the robot has no camera")
        return _is_yes(await self._ask(f"{question} {YES_OR_NO}", images))

    async def wait_for_yes(
        self, question: str, on_news: Callable[[str], None] = lambda text: None
    ) -> str:
        """The model is asked only about a picture that differs from the last one that it saw."""
        question, asked = f"{question} {YES_OR_NO}", 0
        judged: Sequence[Image] = ()
        seen = told = time.monotonic()
        while True:
            images, missing = await self._pictures.source.capture(time.monotonic())
            if images:
                seen = time.monotonic()
            elif not asked or time.monotonic() - seen > BLIND_FOR_S:
                raise RefusedError(" ".join(missing) or "the robot has no camera")
            if images and not (
                len(images) == len(judged) and all(map(Image.looks_like, images, judged))
            ):
                answer, judged, asked = await self._ask(question, images), images, asked + 1
                if _is_yes(answer):
                    return answer
            if time.monotonic() - told > NEWS_EVERY_S:  # a job with no news would expire
                on_news(f"not yet, after {asked} looks")
                told = time.monotonic()
            await asyncio.sleep(WATCH_PERIOD_S)

    async def _ask(self, question: str, images: Sequence[Image]) -> str:
        if self._model is None:
            raise RefusedError("no model is set that could look")
        for image in images:
            self._reporter.emit(ImageShown(image))
        message = UserMessage(question, images=tuple(images))
        request = Request(LOOK_PROMPT, (message,), (), Purpose.LOOK)
        reply = await self._reporter.ask_model(self._model.stream, request)
        return reply.message.text.strip()


def _is_yes(answer: str) -> bool:
    return words_of(answer)[:1] == ["yes"]
