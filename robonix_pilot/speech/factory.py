"""Build the transcriber from the settings."""

from __future__ import annotations

import importlib.util
from pathlib import Path

from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.speech import SpeechSettings
from robonix_pilot.speech.remote import RemoteRecogniser
from robonix_pilot.speech.transcriber import SpeechTranscriber
from robonix_pilot.speech.whisper import LocalWhisper


def transcriber_for(settings: SpeechSettings, state_dir: Path) -> SpeechTranscriber | None:
    """None if speech is off. Raises ConfigError."""
    if settings.upstream:
        key = settings.api_key.strip()
        endpoint = Endpoint(settings.upstream.strip(), settings.model, key, "speech.")
        return SpeechTranscriber(RemoteRecogniser(endpoint, settings.language), settings)
    if not settings.model:
        return None
    if importlib.util.find_spec("faster_whisper") is None:
        raise ConfigError(
            "speech.model needs speech.upstream, or a local Whisper: "
            "pip install faster-whisper safetensors"
        )
    whisper = LocalWhisper(settings.model, settings.language, state_dir / "whisper")
    return SpeechTranscriber(whisper, settings)
