"""What every recogniser shares: checked audio, a deadline, and a health row."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.status import Health, Level
from robonix_pilot.settings.speech import SpeechSettings

if TYPE_CHECKING:
    from robonix_pilot.speech.audio import Samples


class Recogniser(Protocol):
    """Each method raises ModelError."""

    async def load(self) -> None: ...

    async def recognise(self, samples: Samples) -> str: ...

    async def close(self) -> None: ...


class SpeechTranscriber:
    def __init__(self, recogniser: Recogniser, settings: SpeechSettings) -> None:
        self._recogniser = recogniser
        self._settings = settings
        self._health = Health("speech", Level.OK, settings.model)
        self._warming: asyncio.Task[None] | None = None

    def warm(self) -> asyncio.Task[None]:
        """Start to load, so that the first spoken word need not wait. Faults show in `health`."""
        if self._warming is None:
            self._warming = asyncio.create_task(self._load())
        return self._warming

    async def transcribe(self, audio: bytes) -> str:
        samples = await asyncio.to_thread(_audible, audio)
        if samples is None:
            return ""
        try:
            text = await self._recognise(samples)
        except ModelError as error:
            self._report(error)
            raise
        self._report(None)
        return " ".join(text.split())

    def health(self) -> Sequence[Health]:
        return [self._health]

    async def close(self) -> None:
        if self._warming:
            self._warming.cancel()
        await self._recogniser.close()

    async def _recognise(self, samples: Samples) -> str:
        seconds = self._settings.timeout_s
        try:
            return await asyncio.wait_for(self._recogniser.recognise(samples), seconds)
        except asyncio.TimeoutError:
            late = (
                f"no transcript after {seconds:g} s: raise speech.timeout_s, or use a faster model"
            )
            raise ModelError(late, Fault.TRANSIENT) from None

    async def _load(self) -> None:
        self._health = Health("speech", Level.WARN, f"loading {self._settings.model}")
        try:
            await self._recogniser.load()
        except ModelError as error:
            self._report(error)
        else:
            self._report(None)

    def _report(self, error: ModelError | None) -> None:
        level = Level.ERROR if error else Level.OK
        self._health = Health("speech", level, str(error or self._settings.model))


def _audible(data: bytes) -> Samples | None:
    from robonix_pilot.speech import audio

    samples = audio.decode(data)
    return None if audio.is_silent(samples) else samples
