"""What both ends of the stream share."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from robonix_pilot.rpc.schema import Message, load

SERVICE = load("multiplex").services["Multiplex"]
OPEN = SERVICE.methods["Open"]
SHARED_BYTES = 64_000  # a message that has reached this size takes no further frame

log = logging.getLogger(__name__)


class FrameWriter:
    """Sends frames in order. Those that wait together leave as one message."""

    def __init__(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        self._write = write
        self._waiting: deque[dict[str, Any]] = deque()
        self._writing: asyncio.Task[None] | None = None

    def put(self, **frame: Any) -> None:
        self._waiting.append(frame)
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_all())

    async def flushed(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    async def _write_all(self) -> None:
        try:
            while self._waiting:
                await self._write(self._take().SerializeToString())
        except Exception as error:  # noqa: BLE001 - the stream has ended, and its reader sees why
            log.debug("a frame was not sent: %r", error)

    def _take(self) -> Message:
        message, size = OPEN.request(), 0
        while self._waiting and size < SHARED_BYTES:
            size += len(message.frames.add(**self._waiting.popleft()).message)
        return message
