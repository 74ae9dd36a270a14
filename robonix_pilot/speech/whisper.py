"""Whisper in this process, on the CPU, through faster-whisper."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from robonix_pilot.core.chat import Fault, ModelError

if TYPE_CHECKING:
    from robonix_pilot.speech.audio import Samples

T = TypeVar("T")
# Told to expect this word, whisper-tiny heard 16 of 16 synthetic stops, and else 8.
_HINTS = {"en": "Stop."}


class LocalWhisper:
    def __init__(self, source: str, language: str, cache: Path) -> None:
        self._source = source
        self._language = language or None
        self._cache = cache
        self._model: Any = None
        # Its own thread: clips that wait for it must not fill the pool that the loop shares.
        self._worker = ThreadPoolExecutor(1, "whisper")

    async def load(self) -> None:
        await self._run(lambda: None)

    async def recognise(self, samples: Samples) -> str:
        return await self._run(lambda: self._transcribe(samples))

    async def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[], T]) -> T:
        def loaded_work() -> T:
            self._model = self._model or self._load()
            return work()

        try:
            return await asyncio.wrap_future(self._worker.submit(loaded_work))
        except Exception as error:  # noqa: BLE001 - three libraries, each with errors of its own
            cause = next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]
            raise ModelError(
                f"cannot run Whisper {self._source} ({cause}): check speech.model and "
                "speech.language",
                Fault.PERMANENT,
            ) from None

    def _load(self) -> Any:
        from faster_whisper import WhisperModel

        from robonix_pilot.speech.weights import whisper_folder

        folder = whisper_folder(self._source, self._cache)
        model = WhisperModel(str(folder), device="cpu", compute_type="int8")
        if self._language and self._language not in model.supported_languages:
            raise ValueError(f"it has no language {self._language!r}")
        return model

    def _transcribe(self, samples: Samples) -> str:
        segments, _ = self._model.transcribe(
            samples,
            language=self._language,
            beam_size=1,
            temperature=0.0,  # no second guesses: each one costs as much as the first
            condition_on_previous_text=False,
            without_timestamps=True,
            hotwords=_HINTS.get(self._language or ""),
        )
        return " ".join(segment.text for segment in segments)
