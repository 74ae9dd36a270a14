"""Every encoding, judged by the pixels of the JPEG that the model would get."""

import contextlib
import random
import struct
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from robonix_pilot.core.images import Image, ImageError
from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.vision.raw import ENCODINGS
from robonix_pilot.vision.scaler import Scaler, from_file, from_message, to_bgr8
from support.sim import colour_of

RED = np.full((16, 16, 3), (0, 0, 255), np.uint8)


def raw(encoding, width, height, data, step=None, big=0):
    data = bytes(data)
    step = len(data) // height if step is None else step
    fields = {"width": width, "height": height, "step": step, "is_bigendian": big}
    return SimpleNamespace(encoding=encoding, data=data, **fields)


def compressed(label, data):
    return SimpleNamespace(format=label, data=data)


def encoded(extension, pixels):
    return cv2.imencode(extension, pixels)[1].tobytes()


def shown(message, **settings):
    return from_message(message, "camera", CameraSettings(jpeg_quality=100, **settings))


def greys(image):
    return list(to_bgr8(image)[2][::3])


@pytest.mark.parametrize(
    ("frame", "colour"),
    [
        (raw("rgb8", 2, 1, [255, 0, 0] * 2), "red"),
        (raw("RGB8", 2, 1, [255, 0, 0] * 2), "red"),
        (raw("bgr8", 1, 1, [0, 0, 255]), "red"),
        (raw("8UC3", 1, 1, [0, 0, 255]), "red"),
        (raw("rgba8", 1, 1, [255, 0, 0, 0]), "red"),
        (raw("bgra8", 1, 1, [0, 0, 255, 0]), "red"),
        (raw("rgb16", 2, 1, [0, 255, 255, 0, 255, 0] * 2), "red"),
        (raw("bgra16", 1, 1, [0, 255, 0, 255, 255, 0, 0, 0], big=1), "red"),
        (raw("yuv422_yuy2", 2, 1, [81, 90, 81, 240]), "red"),
        (raw("yuyv", 2, 1, [81, 90, 81, 240]), "red"),
        (raw("yuv422", 2, 1, [90, 81, 240, 81]), "red"),
        (raw("uyvy", 2, 1, [90, 81, 240, 81]), "red"),
        (raw("nv12", 2, 2, [81, 81, 81, 81, 90, 240], step=2), "red"),
        (raw("nv12", 2, 2, [81, 81, 81, 81, 90, 240], step=3), "red"),
        (raw("nv12", 2, 2, [81, 81, 0, 81, 81, 0, 90, 240, 0], step=3), "red"),
        (raw("nv21", 2, 2, [81, 81, 81, 81, 90, 240], step=2), "blue"),
        (raw("rgb8", 2, 2, [255, 0, 0, 255, 0, 0, 9, 255] * 2, step=8), "red"),
        (raw("rgb8", 2, 2, [255, 0, 0] * 4, step=0), "red"),
    ],
    ids=lambda value: getattr(value, "encoding", value),
)
def test_raw_colours(frame, colour):
    assert colour_of(shown(frame)) == colour


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("colour", ["red", "green", "blue"])
def test_bayer_mosaics(pattern, bits, colour):
    cell = [[(letter == colour[0]) * (2**bits - 1) for letter in pattern]]
    mosaic = np.tile(np.array(cell, f"<u{bits // 8}").reshape(2, 2), (4, 4))
    assert colour_of(shown(raw(f"bayer_{pattern}{bits}", 8, 8, mosaic.tobytes()))) == colour
    label = f"bayer_{pattern}{bits}; png compressed "
    assert colour_of(shown(compressed(label, encoded(".png", mosaic)))) == colour


@pytest.mark.parametrize(("dark", "bright"), [(60, 950), (29_300, 30_900), (0, 65_535), (3, 40)])
def test_sixteen_bits_are_stretched_over_the_range_that_they_use(dark, bright):
    samples = np.repeat(np.array([[dark, bright]], "<u2"), 40, axis=1).repeat(40, axis=0)
    samples[20, 60] = 65_535  # a hot pixel
    for message in (
        raw("mono16", 80, 40, samples.tobytes()),
        compressed("mono16; png compressed", encoded(".png", samples)),
    ):
        row = greys(shown(message))
        assert row[10] < 30 and row[70] > 225


def test_ten_bit_colour_keeps_its_colour():
    samples = np.full((16, 16, 4), (1000, 60, 60, 65_535), "<u2")
    assert colour_of(shown(raw("rgba16", 16, 16, samples.tobytes()))) == "red"


def test_mono_follows_the_byte_order():
    assert greys(shown(raw("mono8", 1, 1, [77]))) == [77]
    assert greys(shown(raw("mono16", 1, 1, [200, 10], big=1))) == [200]
    assert greys(shown(raw("mono16", 1, 1, [200, 10, 0], step=3))) == [10]


@pytest.mark.parametrize("big", [0, 1])
def test_depth_has_a_stated_range_and_masks_what_is_invalid(big):
    order = "<>"[big]
    metres = np.array([1, 2, 9, np.nan, np.inf, -np.inf], f"{order}f4")
    image = shown(raw("32FC1", 6, 1, metres.tobytes(), big=big))
    assert greys(image) == pytest.approx([212, 169, 40, 0, 0, 0], abs=2)
    assert "depth" in image.label and "5 m" in image.label
    millimetres = np.array([0, 1000, 2000], f"{order}u2")
    image = shown(raw("16UC1", 3, 1, millimetres.tobytes(), big=big))
    assert greys(image) == pytest.approx([0, 212, 169], abs=2)


@pytest.mark.parametrize(
    ("label", "header", "value"),
    [
        ("32FC1; compressedDepth png", struct.pack("<iff", 0, 10100, -1009), 4041),
        ("16UC1; compressedDepth", b"\x07" * 12, 2000),
        ("", bytes(12), 2000),
        ("16UC1; png compressed ", b"", 2000),
    ],
)
def test_compressed_depth_of_two_metres(label, header, value):
    data = header + encoded(".png", np.array([[value, 0]], np.uint16))
    assert greys(shown(compressed(label, data))) == pytest.approx([169, 0], abs=2)


@pytest.mark.parametrize("extension", [".jpg", ".png", ".tiff"])
@pytest.mark.parametrize("label", ["jpeg", "", "rgb8; jpeg compressed bgr8", "yuyv; jpeg mono8"])
def test_the_codec_is_told_by_the_data(extension, label):
    assert colour_of(shown(compressed(label, encoded(extension, RED)))) == "red"


def test_channels_that_were_stored_as_rgb_are_swapped():
    data = encoded(".png", RED[..., ::-1].copy())
    assert colour_of(shown(compressed("rgb8; png compressed rgb8", data))) == "red"


def huge(extension):
    data = bytearray(encoded(extension, RED))
    if extension == ".png":
        data[16:24] = struct.pack(">II", 30000, 30000)
    else:
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 30000, 30000)
    return bytes(data)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (raw("rgb8", 2, 2, bytes(11), step=6), "11 bytes with step 6"),
        (raw("rgb8", 2, 2, bytes(16), step=0), "16 bytes with step 0"),
        (raw("rgb8", 2, 2, bytes(16), step=6), "16 bytes with step 6"),
        (raw("rgb8", 0, 1, b""), "empty"),
        (raw("rgb8", 2**32 - 1, 2**32 - 1, b""), "camera.max_pixels"),
        (raw("nv12", 2, 2, bytes(4)), "do not make"),
        (raw("yuyv", 3, 1, bytes(6)), "cannot be 3x1"),
        (raw("h264", 2, 2, bytes(4)), "'h264' is not supported; use rgb8"),
        (raw("32FC1", 1, 1, struct.pack("<f", np.nan)), "no valid reading"),
        (compressed("nv12", bytes(600)), "not a JPEG, PNG or TIFF"),
        (compressed("", b"P6\n4 4\n255\n" + bytes(47)), "cut off"),
        (compressed("jpeg", encoded(".jpg", RED)[:-8]), "cut off"),
        (compressed("png", encoded(".png", RED)[:40]), "damaged"),
        (compressed("16UC1; compressedDepth rvl", bytes(40)), "RVL"),
        (compressed("16UC1; jpeg compressed ", encoded(".jpg", RED)), "depth as a JPEG"),
        (compressed("png", huge(".png")), "30000x30000 is more than camera.max_pixels"),
        (compressed("jpeg", huge(".jpg")), "30000x30000 is more than camera.max_pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_frame_is_refused_with_a_reason(message, words):
    with pytest.raises(ImageError, match=words):
        shown(message)


def test_the_limits_are_settings():
    for message in (raw("bgr8", 16, 16, RED.tobytes()), compressed("", encoded(".tiff", RED))):
        with pytest.raises(ImageError, match="max_bytes"):
            shown(message, max_bytes=20)
        with pytest.raises(ImageError, match="max_pixels"):
            shown(message, max_pixels=255)


async def test_a_picture_is_scaled_down_and_its_label_keeps_the_scale():
    scale = Scaler(CameraSettings(size_px=960))
    image = await scale(Image(encoded(".png", cv2.resize(RED, (1920, 1080))), "photo"))
    assert to_bgr8(image)[:2] == (image.width, image.height) == (960, 540)
    assert image.label == "photo (960x540 pixels, scaled from 1920x1080)"
    small = await scale(Image(encoded(".png", np.dstack([RED, RED[..., 0]])), "photo"))
    assert (small.label, small.width, colour_of(small)) == ("photo", 16, "red")
    assert (await scale(Image(encoded(".png", np.zeros((1, 5000), np.uint8))))).height == 1


def test_importing_the_scaler_does_not_load_opencv():
    check = "import sys, robonix_pilot.vision.scaler; assert not {'cv2', 'numpy'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True, timeout=60)


@pytest.mark.filterwarnings("error")
def test_fuzzed_raw_frames_give_a_jpeg_or_a_reason():
    chance, decoded = random.Random(4), set()
    for _ in range(8000):
        encoding = chance.choice(ENCODINGS)
        width, height = chance.randrange(7), chance.randrange(7)
        step = width * chance.randrange(9) + chance.choice([0, 0, 1, 5])
        size = chance.choice([step * height, step * height * 3 // 2, chance.randrange(99)])
        frame = raw(encoding, width, height, chance.randbytes(size), step, chance.randrange(3))
        with contextlib.suppress(ImageError):
            assert to_bgr8(shown(frame))[:2] == (width, height)
            decoded.add(encoding)
    assert decoded == set(ENCODINGS)


@pytest.mark.filterwarnings("error")
def test_fuzzed_files_give_a_jpeg_or_a_reason():
    chance, outcomes = random.Random(5), set()
    seeds = [encoded(extension, RED) for extension in (".jpg", ".png", ".tiff")]
    seeds.append(struct.pack("<iff", 0, 10100, -1009) + encoded(".png", np.ones((4, 4), np.uint16)))
    labels = ["", "32FC1; compressedDepth", "bayer_rggb8; png", "rgb8; png compressed rgb8"]
    for _ in range(2500):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice([0, 1, 1, 1, 9])] = chance.randbytes(1)
        try:
            image = shown(compressed(chance.choice(labels), bytes(data)), max_pixels=10_000)
        except ImageError:
            outcomes.add("refused")
        else:
            outcomes.add("decoded")
            assert 0 < image.width * image.height <= 10_000
            assert from_file(image.data, "").width == image.width
    assert outcomes == {"refused", "decoded"}
