"""Settings of speech to text: the group `speech`."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.settings.declaration import setting


@dataclass(frozen=True)
class SpeechSettings:
    model: str = setting(
        "",
        "The server's model; with no server, a Whisper folder or Hugging Face name. Empty is off.",
    )
    upstream: str = setting("", "Base URL of an OpenAI-compatible transcription server.")
    api_key: str = setting("", "That server's API key, if it wants one.", secret=True)
    language: str = setting("", "The spoken language, such as `en`; empty detects it.")
    timeout_s: float = setting(30.0, "The longest time for one transcription.", minimum=0.01)
