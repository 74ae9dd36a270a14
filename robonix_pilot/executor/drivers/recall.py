"""The `recall` driver: search the sightings by words, place and time."""

from __future__ import annotations

import json
import time
from datetime import datetime
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.drivers.lookup import Lookup
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import succeeded
from robonix_pilot.executor.sightings import Area, Sighting

NEAR_M = 3.0


class RecallDriver(Driver):
    read_only = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        entry.options.mapping(())
        self._sightings = host.sightings

    def schema(self) -> JsonObject:
        minutes = {"type": "number", "minimum": 0, "maximum": 1e7}
        properties: dict[str, Any] = {
            "what": {"type": "string", "maxLength": 100, "description": "a noun"},
            "newer_than_min": minutes | {"description": "minutes ago"},
            "older_than_min": minutes,
        }
        if places := list(self.host.places.all()):
            properties["near"] = {"type": "string", "enum": places}
            properties["within_m"] = {"type": "number", "minimum": 0, "default": NEAR_M}
        return {"type": "object", "properties": properties, "additionalProperties": False}

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._recall(arguments))

    async def _recall(self, given: JsonObject) -> CallResult:
        now, place = time.time(), self.host.places.all().get(given.get("near", ""))
        area = Area(place.x, place.y, place.frame, given.get("within_m", NEAR_M)) if place else None
        since = now - 60 * given.get("newer_than_min", now)
        until = now - 60 * given.get("older_than_min", -now)
        found = await self._sightings.find(given.get("what", "").strip(), area, since, until)
        answer: dict[str, Any] = {"sightings": [self._shown(one, now) for one in found]}
        if not found:
            recent = await self._sightings.find(limit=200)
            answer["other_things_seen"] = list(dict.fromkeys(one.what for one in recent))[:30]
        return succeeded(json.dumps(answer, ensure_ascii=False))

    def _shown(self, one: Sighting, now: float) -> JsonObject:
        shown = {"what": one.what, "x": one.x, "y": one.y, "z": one.z, "frame": one.frame}
        shown |= self.host.places.nearest(one.x, one.y, one.frame)
        shown["seen"] = f"{datetime.fromtimestamp(one.seen):%Y-%m-%d %H:%M}"
        shown |= {"minutes_ago": round((now - one.seen) / 60), "score": round(one.score, 2)}
        return shown | {"gone": one.gone}
