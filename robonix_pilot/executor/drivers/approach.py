"""The `approach` driver: choose a spot in front of a thing that was seen.

It does not drive. The pilot passes its answer to the capability that `drive` names, so that the
policy, the guards and a stop apply as to any other drive.
"""

from __future__ import annotations

import asyncio
import json
import math

from nav_msgs.msg import OccupancyGrid

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.driver_keys import ApproachKeys
from robonix_pilot.executor.drivers.lookup import Lookup
from robonix_pilot.executor.drivers.tf import TfDriver
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.executor.pose import Pose
from robonix_pilot.executor.ros.link import latest_of
from robonix_pilot.executor.seeing.grid import Grid
from robonix_pilot.executor.sightings import WHAT_SCHEMA, Sighting


class ApproachDriver(Driver):
    then_takes = ("x", "y", "yaw_deg")

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = ApproachKeys(entry.options)
        self.then = options.drive
        self._map = host.ros.subscription(options.map, (OccupancyGrid,), latched=True)
        self._pose = TfDriver(DriverConfig(options.tf, None), host).pose
        self._distance_m = options.distance_m
        self._radius_m = options.radius_m
        self._sightings = host.sightings

    def schema(self) -> JsonObject:
        return WHAT_SCHEMA

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._choose(arguments["what"]))

    async def _choose(self, what: str) -> CallResult:
        thing = await self._sightings.latest(what)
        spot = await self._spot(thing, await self._pose())
        if spot is None:
            return failed(
                f"no free spot near the {thing.what} at x {thing.x:g}, y {thing.y:g} can be reached"
            )
        goal = {
            "x": round(spot.x, 3),
            "y": round(spot.y, 3),
            "yaw_deg": round(math.degrees(spot.yaw), 1),
        }
        message = f"The {thing.what} was last seen at x {thing.x:g}, y {thing.y:g}."
        return succeeded(json.dumps({"arguments": goal, "message": message}, ensure_ascii=False))

    async def _spot(self, thing: Sighting, robot: Pose) -> Pose | None:
        latest = await latest_of(self._map)

        def search() -> Pose | None:
            grid = Grid(latest.message)
            if len(frames := {grid.origin.frame, thing.frame, robot.frame}) > 1:
                raise ValueError(f"the map, the thing and the robot are in {sorted(frames)}")
            return grid.reachable_spot(thing, self._distance_m, self._radius_m, robot)

        try:
            return await asyncio.to_thread(search)
        except ValueError as error:
            raise LookupFailedError(str(error)) from None
