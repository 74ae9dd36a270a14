"""Text to speech, with Piper."""

from __future__ import annotations

import io
import wave
from collections.abc import Callable
from pathlib import Path

from robonix_pilot.settings.errors import ConfigError

REPOSITORY = "rhasspy/piper-voices"
DEFAULT_VOICE = "en_US-ljspeech-medium"


def load_voice(name: str) -> Callable[[str], bytes]:
    """A function from text to WAV. Raises ConfigError."""
    try:
        from huggingface_hub import hf_hub_download
        from piper import PiperVoice

        if name.endswith(".onnx"):
            files = [str(Path(f"{name}{suffix}").expanduser()) for suffix in ("", ".json")]
        else:
            folder = f"{name.partition('_')[0]}/{name.replace('-', '/')}"
            files = [
                hf_hub_download(REPOSITORY, f"{folder}/{name}{end}")
                for end in (".onnx", ".onnx.json")
            ]
        voice = PiperVoice.load(files[0], files[1])
    except ImportError as error:
        raise ConfigError(f"voice needs the extra `voice`: {error}") from None
    except Exception as error:  # noqa: BLE001 - the hub and ONNX have no common base class
        raise ConfigError(
            f"cannot load the voice {name}: {' '.join(str(error).split()):.300}"
        ) from None

    def synthesise(text: str) -> bytes:
        with wave.open(sound := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
            voice.synthesize_wav(text, file, set_wav_format=False)
        return sound.getvalue()

    return synthesise
