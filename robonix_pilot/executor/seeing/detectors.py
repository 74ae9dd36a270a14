"""The detector port: from words to boxes in a picture."""

from __future__ import annotations

import asyncio
import base64
import importlib.util
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE
from typing import Any, Protocol

import cv2

from robonix_pilot.children import Child
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.seeing.view import View
from robonix_pilot.executor.sightings import names_match
from robonix_pilot.vision.camera_model import Box

NO_DETECTOR = "no detector is installed. Give u and v, or install the extra `detector`"
_PROGRAM = Path(__file__).with_name("detector_program.py")
_MAX_SIDE_PX = 1024


class Detector(Protocol):
    min_score: float  # the default

    async def detect(self, view: View, words: Sequence[str]) -> list[Box]:
        """With no words, all that it knows. Raises LookupFailedError."""


class TopicDetector:
    """The robot's own detector, whose boxes came with the view."""

    min_score = 0.3

    def __init__(self, classes: Sequence[str]) -> None:
        self._names = {str(number): name for number, name in enumerate(classes)}

    async def detect(self, view: View, words: Sequence[str]) -> list[Box]:
        boxes = [replace(box, what=self._names.get(box.what, box.what)) for box in view.boxes]
        return [b for b in boxes if not words or any(names_match(b.what, one) for one in words)]


class ModelDetector:
    """An open-vocabulary model in a process of its own, which starts on first use."""

    min_score = 0.1

    def __init__(self, model: str, python: str = "") -> None:
        self._command = (python or sys.executable, "-I", str(_PROGRAM), model)
        self._installed = bool(python or importlib.util.find_spec("transformers"))
        self._child: Child | None = None
        self._one_at_a_time = asyncio.Lock()

    async def detect(self, view: View, words: Sequence[str]) -> list[Box]:
        if not self._installed:
            raise LookupFailedError(NO_DETECTOR)
        request = await asyncio.to_thread(_request, view, words)
        # A call that is given up must not leave its answer for the next one.
        answer = await asyncio.shield(self._exchange(request))
        if "error" in answer:
            raise LookupFailedError(f"the detector failed: {answer['error']:.300}")
        return [Box(*found) for found in answer["boxes"]]

    def close(self) -> None:
        if self._child:
            self._child.kill()

    async def _exchange(self, request: bytes) -> dict[str, Any]:
        async with self._one_at_a_time:
            try:
                if self._child is None or self._child.status is not None:
                    self._child = Child(self._command, stdin=PIPE, stdout=PIPE)
            except OSError as error:
                return {"error": f"{self._command[0]}: {error.strerror}"}
            line = await self._child.ask(request)
            answer: dict[str, Any] = json.loads(line) if line else {"error": "its process ended"}
            if "error" in answer:
                await self._child.wait()
            return answer


def _request(view: View, words: Sequence[str]) -> bytes:
    scale = min(1.0, _MAX_SIDE_PX / max(view.pixels.shape))
    pixels = cv2.resize(view.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    jpeg = base64.b64encode(bytes(cv2.imencode(".jpg", pixels)[1])).decode()
    return json.dumps({"jpeg": jpeg, "words": list(words)}).encode() + b"\n"
