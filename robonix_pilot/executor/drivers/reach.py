"""The `reach` driver: choose the point above a thing that was seen.

As with `approach`, the pilot passes its answer to another capability, which moves the arm.
"""

from __future__ import annotations

import json
import time

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.driver_keys import ReachKeys
from robonix_pilot.executor.drivers.lookup import Lookup
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.executor.pose import Frames
from robonix_pilot.executor.sightings import WHAT_SCHEMA, Sighting
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
from robonix_pilot.ros.support.tf_buffer import TransformError


class ReachDriver(Driver):
    then_takes = ("x", "y", "z")

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        self._options = ReachKeys(entry.options)
        self.then = self._options.move
        self._sightings = host.sightings
        self._transforms = host.ros.transforms

    def schema(self) -> JsonObject:
        return WHAT_SCHEMA

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._choose(arguments["what"]))

    async def _choose(self, what: str) -> CallResult:
        thing = await self._sightings.latest(what)
        if (age_s := time.time() - thing.seen) > self._options.max_age_s:
            return failed(f"the {thing.what} was last seen {age_s:.0f} s ago; locate it again")
        try:
            x, y, z = await self._in_arm_frame(thing)
        except TransformError as error:
            return failed(f"the way to the {thing.what} is not known", str(error))
        goal = {"x": x, "y": y, "z": round(z + self._options.above_m, 3)}
        message = f"The {thing.what} was last seen at x {x:g}, y {y:g}, z {z:g}."
        return succeeded(json.dumps({"arguments": goal, "message": message}, ensure_ascii=False))

    async def _in_arm_frame(self, thing: Sighting) -> list[float]:
        point = [thing.x, thing.y, thing.z]
        if thing.frame == self._options.frame:
            return point
        frames = Frames(self._options.frame, thing.frame)
        matrix = await self._transforms.matrix(frames, DISCOVERY_WAIT_S)
        return [round(float(part), 3) + 0.0 for part in matrix[:3] @ [*point, 1.0]]
