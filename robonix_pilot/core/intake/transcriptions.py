"""Tasks that came as audio, while they are turned into words."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.tasks import ErrorCode, Source, Task, TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.scope import Shared
from robonix_pilot.core.turn.submission import Submission


class Transcriptions:
    def __init__(self, shared: Shared) -> None:
        self._parts = shared.parts
        self._background = shared.background
        self._waiting: dict[Submission, asyncio.Task[None]] = {}

    def start(self, submission: Submission, heard: Callable[[], None]) -> None:
        """Call `heard` once the task has its words, unless it has ended. Raises TaskError."""
        if len(self._waiting) >= self._parts.limits.queued_tasks:
            raise TaskError(ErrorCode.BUSY, "too much audio is waiting to be transcribed")
        self._waiting[submission] = self._background.spawn(self._hear(submission, heard))

    def drop(self, why: TaskError, wanted: Callable[[Task], bool]) -> bool:
        """End the wanted tasks. True if there were any."""
        dropped = [submission for submission in self._waiting if wanted(submission.task)]
        for submission in dropped:
            self._waiting.pop(submission).cancel()
            submission.fail(why)
        return bool(dropped)

    async def _hear(self, submission: Submission, heard: Callable[[], None]) -> None:
        try:
            text = await self._transcribe(submission.task.audio)
            if self._waiting.pop(submission, None):
                submission.task = replace(
                    submission.task, text=text, audio=b"", source=Source.AUDIO
                )
                heard()
        except TaskError as failure:
            self._waiting.pop(submission, None)
            submission.fail(failure)

    async def _transcribe(self, audio: bytes) -> str:
        if self._parts.transcriber is None:
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, "no speech to text is configured")
        try:
            return sanitize(await self._parts.transcriber.transcribe(audio)).strip()
        except Exception as error:
            cause = str(error) if isinstance(error, ModelError) else f"internal error: {error!r}"
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, cause) from error
