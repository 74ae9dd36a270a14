"""Tasks that came as audio, while they are turned into words."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.tasks import ErrorCode, Source, Task, TaskError
from robonix_pilot.core.text import portable
from robonix_pilot.core.turn.scope import Shared
from robonix_pilot.core.turn.tickets import Ticket


class Hearing:
    def __init__(self, shared: Shared) -> None:
        self._parts = shared.parts
        self._background = shared.background
        self._waiting: dict[Ticket, asyncio.Task[None]] = {}

    def start(self, ticket: Ticket, heard: Callable[[], None]) -> None:
        """Call `heard` once the task has its words, unless it has ended. Raises TaskError."""
        if len(self._waiting) >= self._parts.limits.queued_tasks:
            raise TaskError(ErrorCode.BUSY, "too much audio is waiting to be transcribed")
        self._waiting[ticket] = self._background.spawn(self._hear(ticket, heard))

    def drop(self, why: TaskError, wanted: Callable[[Task], bool]) -> bool:
        """End the wanted tasks. True if there were any."""
        dropped = [ticket for ticket in self._waiting if wanted(ticket.task)]
        for ticket in dropped:
            self._waiting.pop(ticket).cancel()
            ticket.fail(why)
        return bool(dropped)

    async def _hear(self, ticket: Ticket, heard: Callable[[], None]) -> None:
        try:
            text = await self._transcribe(ticket.task.audio)
            if self._waiting.pop(ticket, None):
                ticket.task = replace(ticket.task, text=text, audio=b"", source=Source.AUDIO)
                heard()
        except TaskError as failure:
            self._waiting.pop(ticket, None)
            ticket.fail(failure)

    async def _transcribe(self, audio: bytes) -> str:
        if self._parts.transcriber is None:
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, "no speech to text is configured")
        try:
            return portable(await self._parts.transcriber.transcribe(audio)).strip()
        except Exception as error:
            cause = str(error) if isinstance(error, ModelError) else f"internal error: {error!r}"
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, cause) from error
