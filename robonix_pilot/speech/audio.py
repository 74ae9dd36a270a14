"""Check a task's audio, and bring it to 16 kHz mono."""

from __future__ import annotations

import io
import struct
import wave
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from robonix_pilot.core.chat import Fault, ModelError

Samples = NDArray[np.float32]

RATE = 16000
MAX_SECONDS = 120
_SILENCE = 0.002  # -54 dB of full scale
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
# Raw PCM has no header, so anything that is not named here would be heard as noise.
_OTHER_FORMATS = (
    (0, b"ID3\x02", "MP3"),
    (0, b"ID3\x03", "MP3"),
    (0, b"ID3\x04", "MP3"),
    (0, b"OggS", "Ogg"),
    (0, b"fLaC", "FLAC"),
    (0, b"FORM", "AIFF"),
    (0, b"RIFX", "big-endian WAV"),
    (0, b"RF64", "RF64"),
    (0, b"#!AMR", "AMR"),
    (0, b"\x1a\x45\xdf\xa3", "WebM"),
    (4, b"ftyp", "MP4"),
)


def decode(audio: bytes) -> Samples:
    """Samples from -1 to 1. Raises ModelError."""
    if audio.startswith(b"RIFF"):
        samples, rate = _read_wav(audio)
    else:
        for offset, magic, name in _OTHER_FORMATS:
            if audio.startswith(magic, offset):
                raise _refusal(f"is {name}")
        if len(audio) % 2:
            raise _refusal("has no WAV header and an odd number of bytes")
        samples, rate = _numbers(audio, _PCM, 16), RATE
    if not len(samples):
        raise _refusal("holds no samples")
    if len(samples) > MAX_SECONDS * rate:
        raise ModelError(f"the audio is longer than {MAX_SECONDS} s", Fault.PERMANENT)
    return _resample(samples, rate)


def is_silent(samples: Samples) -> bool:
    """Recognisers invent words for silence, so it is not given to them."""
    return len(samples) < RATE // 10 or float(np.ptp(samples)) < 2 * _SILENCE


def to_wav(samples: Samples) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(np.clip(samples * 32768, -32768, 32767).astype("<i2").tobytes())
    return file.getvalue()


def _refusal(what: str) -> ModelError:
    return ModelError(f"the audio {what}: send WAV, or 16 kHz 16-bit mono PCM", Fault.PERMANENT)


def _read_wav(audio: bytes) -> tuple[Samples, int]:
    """The `wave` module reads neither floats nor, before Python 3.12, the extensible header."""
    chunks = dict(_chunks(audio))
    header = chunks.get(b"fmt ", b"")
    if audio[8:12] != b"WAVE" or len(header) < 16 or b"data" not in chunks:
        raise _refusal("has a broken WAV header")
    coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", header)
    if coding == _EXTENSIBLE:
        coding = int.from_bytes(header[24:26], "little")
    if not channels or not 4000 <= rate <= 384_000:
        raise _refusal(f"claims {channels} channels at {rate} Hz")
    samples = _numbers(chunks[b"data"], coding, bits)
    frames = samples[: len(samples) // channels * channels].reshape(-1, channels)
    return _mono(frames), rate


def _mono(frames: Samples) -> Samples:
    """A channel that is wired the other way round is turned over, or it would cancel the others."""
    if not len(frames) or frames.shape[1] == 1:
        return frames.reshape(-1)
    centred = frames - frames.mean(axis=0)
    loudest = centred[:, np.argmax(centred.var(axis=0))]
    signs = np.where(loudest @ centred < 0, -1, 1).astype(np.float32)
    return np.asarray((frames * signs).mean(axis=1), np.float32)


def _chunks(audio: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 12
    while start + 8 <= len(audio):
        name, size = struct.unpack_from("<4sI", audio, start)
        start += 8
        if name == b"data":  # a recorder that writes to a pipe leaves its size zero or huge
            yield name, audio[start : start + size] if size else audio[start:]
            return
        yield name, audio[start : start + size]
        start += size + size % 2


def _numbers(data: bytes, coding: int, bits: int) -> Samples:
    if bits not in {_PCM: (8, 16, 24, 32), _FLOAT: (32, 64)}.get(coding, ()):
        raise _refusal(f"is a compressed or unusual WAV (format {coding}, {bits} bits)")
    width = bits // 8
    count = len(data) // width
    if coding == _FLOAT:
        floats = np.frombuffer(data, f"<f{width}", count)
        if not np.isfinite(floats).all():
            raise _refusal("holds samples that are not numbers")
        return np.asarray(np.clip(floats, -1, 1), np.float32)
    octets = np.frombuffer(data, np.uint8, count * width).reshape(count, width)
    words = np.zeros((count, 4), np.uint8)
    words[:, 4 - width :] = octets ^ 0x80 if bits == 8 else octets  # only 8 bits are unsigned
    return np.asarray(words.view("<i4")[:, 0] / 2**31, np.float32)


def _resample(samples: Samples, rate: int) -> Samples:
    length = len(samples) * RATE // rate
    if rate == RATE or not length:
        return samples
    # Cutting the spectrum filters out what would otherwise fold back into the speech.
    resampled = np.fft.irfft(np.fft.rfft(samples), length) * (length / len(samples))
    return np.asarray(resampled, np.float32)
