import struct

import numpy as np
import pytest

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.status import Level
from robonix_pilot.model.scripted import Fail, Raw
from robonix_pilot.settings.speech import SpeechSettings
from robonix_pilot.speech import audio
from robonix_pilot.speech.factory import transcriber_for
from support.model import speak, whisper_tiny
from support.scripted import Gate, RecordingServer


def tone(rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate)


def wav(data, rate=16000, bits=16, channels=1, coding=1, size=None, extensible=False):
    header = struct.pack("<HHIIHH", 0xFFFE if extensible else coding, channels, rate, 0, 0, bits)
    if extensible:
        header += struct.pack("<HHIH14x", 22, bits, 0, coding)
    chunks = b"fmt " + struct.pack("<I", len(header)) + header + b"LIST\x01\0\0\0x\0"
    size = len(data) if size is None else size
    return b"RIFF\0\0\0\0WAVE" + chunks + b"data" + struct.pack("<I", size) + data


def channels(*gains):
    frames = np.outer(tone(16000), gains)
    return wav(frames.astype("<f4").tobytes(), bits=32, channels=len(gains), coding=3)


PCM = (tone(16000) * 32767).astype("<i2").tobytes()
PCM24 = (tone(48000) * 2**31).astype("<i4").view(np.uint8).reshape(-1, 4)[:, 1:].tobytes()
TONES = {
    "raw": PCM,
    "16 bits": wav(PCM),
    "from a pipe": wav(PCM, size=0xFFFFFFFF),
    "size 0": wav(PCM, size=0),
    "8 bits at 8 kHz": wav((tone(8000) * 128 + 128).astype(np.uint8).tobytes(), 8000, 8),
    "24 bits, extensible": wav(PCM24, 48000, 24, extensible=True),
    "stereo floats": wav(tone(44100).repeat(2).astype("<f4").tobytes(), 44100, 32, 2, coding=3),
    "one channel inverted": channels(1.01, -0.99),
    "two of four inverted": channels(0.8, -0.8, -1, 1.4),
}


@pytest.mark.parametrize("data", TONES.values(), ids=TONES)
def test_every_layout_gives_the_same_samples(data):
    np.testing.assert_allclose(audio.decode(data), tone(16000), atol=0.02)


BAD = {
    "no samples": b"",
    "odd number": b"abc",
    "Ogg": b"OggS" + PCM,
    "MP3": b"ID3\x04" + PCM,
    "broken WAV header": wav(PCM)[:30],
    "compressed": wav(PCM, coding=7, bits=8),
    "0 channels": wav(PCM, channels=0),
    "at 1 Hz": wav(PCM, rate=1),
    "not numbers": wav(np.full(9, np.nan, "<f4").tobytes(), bits=32, coding=3),
    "longer than 120 s": wav(bytes(4000 * 121), 4000, 8),
}


@pytest.mark.parametrize("words", BAD)
def test_bad_audio_is_refused(words):
    with pytest.raises(ModelError, match=words) as raised:
        audio.decode(BAD[words])
    assert raised.value.fault is Fault.PERMANENT


def test_speech_is_off_by_default(tmp_path):
    assert transcriber_for(SpeechSettings(), tmp_path) is None


async def test_a_transcription_server(tmp_path):
    replies = [" Go  home.\n", Fail(404, "model w does not exist")]
    with RecordingServer(transcripts=replies, api_key="k") as server:
        speech = transcriber_for(SpeechSettings("w", server.url, "k", "en"), tmp_path)
        assert await speech.transcribe(bytes(32000)) == "" and not server.uploads
        assert await speech.transcribe(PCM) == "Go home."
        with pytest.raises(ModelError, match=r"speech\.model"):
            await speech.transcribe(PCM)
        await speech.close()
    assert speech.health()[0].level is Level.ERROR
    for part in (b'"language"\r\n\r\nen', b'"model"\r\n\r\nw', b'"speech.wav"', b"RIFF", PCM):
        assert part in server.uploads[0]


async def test_a_server_that_never_answers(tmp_path):
    with RecordingServer(transcripts=[Raw(Gate())]) as server:
        speech = transcriber_for(SpeechSettings("w", server.url, timeout_s=0.2), tmp_path)
        with pytest.raises(ModelError, match=r"speech\.timeout_s"):
            await speech.transcribe(PCM)
        await speech.close()


async def test_the_real_whisper_hears_synthesised_speech(tmp_path):
    spoken = speak("Stop right now.", tmp_path)
    settings = SpeechSettings(whisper_tiny(), language="en", timeout_s=100)
    speech = transcriber_for(settings, tmp_path)
    assert await speech.transcribe(spoken) == "Stop right now."
    raw = audio.to_wav(audio.decode(speak("Go to the kitchen.", tmp_path)))[44:]
    assert await speech.transcribe(raw) == "Go to the kitchen."


async def test_a_folder_without_weights(tmp_path):
    pytest.importorskip("faster_whisper")
    speech = transcriber_for(SpeechSettings(str(tmp_path)), tmp_path)
    await speech.warm()
    [row] = speech.health()
    assert row.level is Level.ERROR and "neither" in row.message
