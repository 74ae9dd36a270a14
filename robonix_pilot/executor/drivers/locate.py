"""The `locate` driver: from words or a pixel to a point on the map."""

from __future__ import annotations

import asyncio
import json
import logging
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import ImageError
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.driver_keys import DetectorKeys, LocateKeys
from robonix_pilot.executor.drivers.lookup import Lookup, cause_of_failure
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.executor.seeing.camera import Camera
from robonix_pilot.executor.seeing.detectors import (
    Detector,
    ModelDetector,
    TopicDetector,
)
from robonix_pilot.executor.seeing.view import View
from robonix_pilot.executor.sightings import (
    GONE_AFTER_MISSES,
    Area,
    Sighting,
    names_match,
    words_of,
)
from robonix_pilot.vision.camera_model import Box, heading_deg

log = logging.getLogger(__name__)

MAX_BOXES = 20
MISSED_WITHIN_M = 4.0  # farther away, a detector that finds nothing says nothing
DEPTH_ERROR_M = 0.25
_SHARE = {"type": "number", "minimum": 0, "maximum": 1}


class LocateDriver(Driver):
    read_only = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = LocateKeys(entry.options)
        self._from_topic = "detections" in options
        if self._from_topic and "detector" in options:
            raise entry.options.error("give either detections or detector")
        self._camera = Camera(options, host.ros)
        self._sightings = host.sightings
        self._detector: Detector
        if self._from_topic:
            self._detector = TopicDetector(options.classes)
        else:
            detector = options.detector or DetectorKeys  # the class has the defaults
            self._detector = model = ModelDetector(detector.model, detector.python)
            host.on_release(model.close)
        usual_score = self._detector.min_score
        self._min_score = usual_score if options.min_score is None else options.min_score
        if looking := options.keep_looking:
            if not (looking.for_ or self._from_topic):
                raise looking.node.error("keep_looking needs `for`: a list of things")
            host.spawn(self._keep_looking(looking.for_, looking.every_s))

    def schema(self) -> JsonObject:
        properties = {
            "what": {"type": "string", "minLength": 1, "maxLength": 100, "description": "a noun"},
            "u": _SHARE | {"description": "where it is in the picture: 0 is left, 1 is right"},
            "v": _SHARE | {"description": "0 is the top, 1 is the bottom"},
        }
        return {
            "type": "object",
            "properties": properties,
            "required": ["what"],
            "additionalProperties": False,
        }

    def prepare(self, arguments: JsonObject) -> Operation:
        what, u, v = (
            " ".join(arguments.get("what", "").split()),
            arguments.get("u"),
            arguments.get("v"),
        )
        if not words_of(what).strip():
            raise ValueError("what needs a word")
        if (u is None) != (v is None):
            raise ValueError("give both u and v, or neither")
        return Lookup(
            lambda: self._locate(
                what, None if u is None or v is None else Box(what, 1.0, u, v, u, v)
            )
        )

    async def check_ready(self) -> str:
        return await cause_of_failure(self._camera.view(detections=self._from_topic))

    async def _locate(self, what: str, pixel: Box | None) -> CallResult:
        if pixel:
            answers = await self._place(await self._camera.view(), [pixel])
        else:
            answers = await self._look_for([what])
        if not answers:
            return failed(f"no {what} is in view")
        best, *others = answers
        if "problem" in best:
            return failed(f"the {what} cannot be located", best["problem"])
        more = {"others": [one for one in others if "x" in one][:4]} if others else {}
        return succeeded(json.dumps(best | more, ensure_ascii=False))

    async def _keep_looking(self, words: Sequence[str], every_s: float) -> None:
        logged = ""
        with self.host.ros.transforms.listening():
            while True:
                cause = await cause_of_failure(self._look_for(words))
                if cause and not logged:
                    log.warning("%s: %s; trying on", self.entry.options.where, cause)
                logged = cause
                await asyncio.sleep(every_s)

    async def _look_for(self, words: Sequence[str]) -> list[dict[str, Any]]:
        view, began = await self._camera.view(detections=self._from_topic), time.time()
        boxes = [b for b in await self._detector.detect(view, words) if b.score >= self._min_score]
        answers = await self._place(view, sorted(boxes, key=lambda box: -box.score)[:MAX_BOXES])
        await self._note_absent(view, words, began)
        return answers

    async def _place(self, view: View, boxes: Sequence[Box]) -> list[dict[str, Any]]:
        """An answer for each box. Those that have a point are remembered."""
        answers: list[dict[str, Any]] = []
        kept: list[int] = []
        frame, (from_x, from_y, _) = self._camera.frame, map(float, view.position)
        for box in boxes:
            answer = {"what": box.what, "frame": frame, "score": round(box.score, 2)}
            answer["bearing_deg"] = heading_deg(view.direction(*box.centre))
            answers.append(answer)
            try:
                point = await asyncio.to_thread(view.point, box)
            except ImageError as error:
                answer["problem"] = str(error)
                continue
            if point is None:
                answer["note"] = "with no depth, only its heading on the map is known"
                continue
            x, y, z = (round(float(part), 3) + 0.0 for part in point)
            answer |= {
                "x": x,
                "y": y,
                "z": z,
                "distance_m": round(math.hypot(x - from_x, y - from_y), 2),
            }
            if view.depth is None:
                answer["note"] = "with no depth, this is right only if it stands on the floor"
            seen = Sighting(box.what, x, y, z, frame, from_x, from_y, time.time(), box.score)
            if words_of(box.what).strip():
                kept.append(await self._sightings.add(seen, view.thumbnail(box), kept))
        return answers

    async def _note_absent(self, view: View, words: Sequence[str], began: float) -> None:
        """A thing is gone if the camera sees through its spot, or often finds nothing there."""
        area = Area(
            float(view.position[0]), float(view.position[1]), self._camera.frame, MISSED_WITHIN_M
        )
        for old in await self._sightings.find(area=area, until=began, limit=50):
            behind = None if old.gone else view.free_space_behind(np.array([old.x, old.y, old.z]))
            if behind is None or behind < -DEPTH_ERROR_M:
                continue
            if behind > DEPTH_ERROR_M and (
                not words or any(names_match(old.what, w) for w in words)
            ):
                await self._sightings.miss(old, GONE_AFTER_MISSES)
            elif any(names_match(old.what, word) for word in words):
                await self._sightings.miss(old, 1)
