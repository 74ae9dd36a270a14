"""The `remember` driver: give a name to the place where the robot stands."""

from __future__ import annotations

import math
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, Entry, Operation
from robonix_pilot.executor.drivers.outcomes import failed, succeeded
from robonix_pilot.executor.drivers.read import Reading, Topic
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import MAX_NAME_CHARS, Place
from robonix_pilot.executor.references import yaw_of


class RememberDriver(Driver):
    def __init__(self, entry: Entry, host: Host) -> None:
        super().__init__(entry, host)
        options = entry.options.mapping(["max_age_s"], ["name", "type"])
        self._topic = Topic(options, host)
        sample = self._topic.kind()
        if not (hasattr(sample, "header") and hasattr(_pose(sample), "orientation")):
            raise options["type"].error(
                "remember needs a PoseStamped, a PoseWithCovarianceStamped or an Odometry"
            )
        if entry.arguments is not None:
            raise entry.options.error("remember takes no `arguments`; its one argument is `name`")

    def schema(self) -> JsonObject:
        name = {"type": "string", "minLength": 1, "maxLength": MAX_NAME_CHARS}
        return {
            "type": "object",
            "properties": {"name": name},
            "required": ["name"],
            "additionalProperties": False,
        }

    def prepare(self, arguments: JsonObject) -> Operation:
        name = self.host.places.free_name(arguments["name"])
        return Reading(self._topic, lambda message: self._remember(name, message))

    async def trouble(self) -> str:
        return await self._topic.await_trouble()

    def _remember(self, name: str, message: Any) -> CallResult:
        pose, frame = _pose(message), message.header.frame_id
        x, y, yaw = round(pose.position.x, 3), round(pose.position.y, 3), yaw_of(pose.orientation)
        if not frame or not math.isfinite(x + y + yaw):
            return failed("the robot's pose is not valid")
        try:
            self.host.places.remember(Place(name, x, y, yaw, frame))
        except OSError as error:
            return failed("the place cannot be saved", str(error.strerror))
        return succeeded(f"remembered '{name}' at x {x:g}, y {y:g} in {frame}")


def _pose(message: Any) -> Any:
    while hasattr(message, "pose"):
        message = message.pose
    return message
