"""The `tf` driver: where one frame is in another."""

from __future__ import annotations

import json
import math

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.drivers.lookup import Lookup, cause_of_failure
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import succeeded
from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
from robonix_pilot.ros.support.tf_buffer import TransformError


class TfDriver(Driver):
    read_only = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        self._frames = Frames.read(entry.options)
        self._transforms = host.ros.transforms
        if host.robot_frames is None and self._frames.child.rpartition("/")[2].startswith("base_"):
            host.robot_frames = self._frames

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._answer(self.host.last_side_effect))

    def prepare_polled(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._answer(-math.inf))

    async def check_ready(self) -> str:
        return await cause_of_failure(self.pose())

    async def pose(self) -> Pose:
        """From after the latest side effect. Raises LookupFailedError."""
        return await self._pose_after(self.host.last_side_effect)

    async def _pose_after(self, after: float) -> Pose:
        try:
            return await self._transforms.lookup_after(self._frames, DISCOVERY_WAIT_S, after)
        except TransformError as error:
            raise LookupFailedError(str(error)) from None

    async def _answer(self, after: float) -> CallResult:
        pose = await self._pose_after(after)
        near = self.host.places.nearest(pose.x, pose.y, pose.frame)
        return succeeded(json.dumps(pose.rounded() | near, ensure_ascii=False))
