"""The model behind `look` in plan mode."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from dataclasses import replace

from robonix_pilot.core.chat import Purpose, Request, StreamItem
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.core.ports import Model


class PictureReader:
    """A small model gets the pictures first and no other words, or it only captions them."""

    def __init__(self, server: Model) -> None:
        self._server = server

    async def context_window(self) -> int:
        return await self._server.context_window()

    def stream(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        question = request.messages[-1]
        assert isinstance(question, UserMessage)
        bare = tuple(replace(image, label="") for image in question.images)
        messages = (UserMessage("", images=bare), UserMessage(question.text))
        return self._server.stream(Request("", messages, purpose=Purpose.LOOK))
