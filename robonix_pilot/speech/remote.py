"""Speech to text by an OpenAI-compatible `/audio/transcriptions`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from robonix_pilot.model import faults
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.sender import Upload
from robonix_pilot.model.transport import HttpTransport

if TYPE_CHECKING:
    from robonix_pilot.speech.audio import Samples


class RemoteRecogniser:
    def __init__(self, endpoint: Endpoint, language: str) -> None:
        self._endpoint = endpoint
        self._transport = HttpTransport(endpoint, uploads=True)
        self._form = {"model": endpoint.model, "response_format": "json"}
        if language:
            self._form["language"] = language

    async def load(self) -> None:
        await self._transport.ready()

    async def recognise(self, samples: Samples) -> str:
        from robonix_pilot.speech.audio import to_wav

        upload = Upload(self._form, ("speech.wav", to_wav(samples), "audio/wav"))
        text = (await self._transport.json("/audio/transcriptions", upload)).get("text")
        if not isinstance(text, str):
            raise faults.not_a_model_server(self._endpoint)
        return text

    async def close(self) -> None:
        await self._transport.close()
