"""Tasks that came as audio, while they are turned into words. Any of them may be a stop."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.ports import Transcriber
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.tasks import ErrorCode, Source, TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import Background


class Transcriptions:
    def __init__(self, transcriber: Transcriber | None, background: Background) -> None:
        self.waiting: dict[Submission, asyncio.Task[None]] = {}
        self._transcriber = transcriber
        self._background = background

    def start(self, submission: Submission, on_words: Callable[[], None]) -> None:
        """`on_words` is called also if the task has been ended meanwhile."""
        self.waiting[submission] = self._background.spawn(self._transcribe(submission, on_words))

    async def heard(self) -> None:
        """Return once each clip that waits now has its words, or has failed."""
        if self.waiting:
            await asyncio.wait(self.waiting.values())

    async def _transcribe(self, submission: Submission, on_words: Callable[[], None]) -> None:
        try:
            text = await self._words_in(submission.task.audio)
        except TaskError as failure:
            submission.fail(failure)
            return
        finally:
            del self.waiting[submission]
        submission.task = replace(submission.task, text=text, audio=b"", source=Source.AUDIO)
        on_words()

    async def _words_in(self, audio: bytes) -> str:
        if self._transcriber is None:
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, "no speech to text is configured")
        try:
            return sanitize(await self._transcriber.transcribe(audio)).strip()
        except Exception as error:
            cause = str(error) if isinstance(error, ModelError) else f"internal error: {error!r}"
            raise TaskError(ErrorCode.TRANSCRIPTION_FAILED, cause) from error
