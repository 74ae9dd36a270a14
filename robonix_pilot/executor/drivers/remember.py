"""The `remember` driver: give a name to the place where the robot stands."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.driver_keys import TfPoseKeys, TopicKeys
from robonix_pilot.executor.drivers.lookup import Lookup, cause_of_failure
from robonix_pilot.executor.drivers.tf import TfDriver
from robonix_pilot.executor.drivers.topic import Topic
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.executor.places import MAX_NAME_CHARS, Place
from robonix_pilot.executor.pose import Pose
from robonix_pilot.settings.yaml_file import Node


class RememberDriver(Driver):
    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        self._pose = _source_of_pose(entry.options, host)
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
        return Lookup(lambda: self._remember(name))

    async def check_ready(self) -> str:
        return await cause_of_failure(self._pose())

    async def _remember(self, name: str) -> CallResult:
        pose = await self._pose()
        x, y = round(pose.x, 3), round(pose.y, 3)
        if not pose.frame or not math.isfinite(x + y + pose.yaw):
            return failed("the robot's pose is not valid")
        old = self.host.places.all().get(name)
        try:
            self.host.places.remember(Place(name, x, y, pose.yaw, pose.frame))
        except OSError as error:
            return failed("the place cannot be saved", str(error.strerror))
        moved = f". That replaces the old '{name}', which was at {old}" if old else ""
        return succeeded(f"remembered '{name}' at x {x:g}, y {y:g} in {pose.frame}{moved}")


def _source_of_pose(node: Node, host: Host) -> Callable[[], Awaitable[Pose]]:
    if "tf" in node.mapping():
        return TfDriver(DriverConfig(TfPoseKeys(node).tf, None), host).pose
    options = TopicKeys(node, also=["tf"])  # so that a misspelt `tf` gets the right advice
    topic = Topic(options, host)
    try:
        Pose.of(topic.kind())
    except AttributeError:
        raise options.type.error(
            "remember needs a PoseStamped, a PoseWithCovarianceStamped or an Odometry"
        ) from None

    async def pose() -> Pose:
        return Pose.of(await topic.latest(host.last_side_effect))

    return pose
