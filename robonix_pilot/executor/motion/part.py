"""A moving part of the robot: the actions that move it, and what shows that it stands."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence

from robonix_pilot.bridge.context import DISCOVERY_WAIT_S
from robonix_pilot.bridge.tf_buffer import TransformError
from robonix_pilot.executor.drivers.action.monitor import ActionMonitor, ListedGoal
from robonix_pilot.executor.motion.rest import JointSensor, OdometrySensor, RestSensor
from robonix_pilot.executor.pose import Frames
from robonix_pilot.executor.ros.link import RosLink, discovered
from robonix_pilot.executor.waiting import Flag, first_of
from robonix_pilot.settings.yaml_file import Node

MAX_SPEED = 0.01  # m/s
MAX_TURN_RATE = 0.03  # rad/s

_KEYS = ("actions", "odometry", "joint_states", "joints", "max_speed", "max_turn_rate", "pose")


class MovingPart:
    """One entry of `moving_parts`. The constructor raises ConfigError."""

    def __init__(self, name: str, node: Node, ros: RosLink) -> None:
        given = node.mapping(_KEYS)
        self.name = name
        self.ros = ros
        self.calls = 0  # of ours, that have not ended
        self.frames = Frames.read(given["pose"]) if "pose" in given else None
        self.sensor = _sensor(given, ros)
        self.monitors: dict[str, ActionMonitor] = {}
        self._starts: dict[str, Sequence[str]] = {}
        for key, inner in given["actions"].mapping().items() if "actions" in given else ():
            action, *started = (ros.resolve(inner, text=text) for text in (key, *inner.texts()))
            self.add_action(action, started)

    def __str__(self) -> str:
        return f"the {self.name}"

    def knows(self, action: str) -> bool:
        return action in self.monitors

    def add_action(self, action: str, inner: Sequence[str]) -> None:
        """What was said of an action first stays."""
        inner = self._starts.setdefault(action, inner)
        self.monitors |= {name: ActionMonitor.of(self.ros, name) for name in (action, *inner)}

    def inner_actions(self, action: str) -> set[str]:
        """Those that its server starts, directly or through another."""
        found: set[str] = set()
        waiting = [action]
        while waiting:
            new = set(self._starts.get(waiting.pop(), ())) - found - {action}
            found |= new
            waiting += new
        return found

    def active_goals(self) -> list[ListedGoal]:
        return [goal for monitor in self.monitors.values() for goal in monitor.active_goals()]

    def status_changes(self) -> list[asyncio.Future[None]]:
        return [monitor.status_arrived.future for monitor in self.monitors.values()]

    async def other_motion(self, wait_s: float, halted: Flag) -> str:
        """Who else moves the part, unless that ends within the wait. Ask only between calls."""
        deadline = time.monotonic() + wait_s
        while (goals := self.active_goals()) or (self.sensor and self.sensor.is_moving()):
            if halted or (left := deadline - time.monotonic()) <= 0:
                who = f": another client has a goal on {goals[0].action}" if goals else ""
                return f"{self} is moving, and not by us{who}"
            samples = [self.sensor.sample_arrived.future] if self.sensor else []
            await first_of(halted.future, *self.status_changes(), *samples, timeout=left)
        return ""

    async def why_inactive(self, action: str) -> str:
        """A navigator that is active cannot drive with a controller that is not."""
        for names in ([action], self.inner_actions(action)):
            nodes = [node for name in names for node in self.monitors[name].nodes()]
            if cause := await self.ros.graph.inactive(nodes):
                return cause
        return ""

    async def what_is_lost(self) -> list[str]:
        """For the doctor: what this robot does not publish, and what follows from that."""
        return list(filter(None, await asyncio.gather(self._no_evidence(), self._no_pose())))

    async def _no_evidence(self) -> str:
        sensor = self.sensor
        if sensor and await discovered(lambda: sensor.expected, Flag()):
            return ""
        cause = f"nothing arrives on {sensor.topic}" if sensor else "it has no evidence of rest"
        return (
            f"{cause}, so a stop is confirmed by the actions alone, and {self} may still be "
            "moving then: set odometry or joint_states under moving_parts"
        )

    async def _no_pose(self) -> str:
        try:
            if self.frames:
                await self.ros.transforms.lookup(self.frames, DISCOVERY_WAIT_S)
        except TransformError as error:
            return f"results cannot say where {self} ended: {error}"
        return ""


def _sensor(given: dict[str, Node], ros: RosLink) -> RestSensor | None:
    def limit(key: str, default: float) -> float:
        return given[key].number(1e-6) if key in given else default

    if "joint_states" in given:
        for key in given.keys() & {"odometry", "max_turn_rate"}:
            raise given[key].error(f"{key} is for a base, and does not go with joint_states")
        joints = given["joints"].texts() if "joints" in given else ()
        return JointSensor(ros, given["joint_states"], joints, limit("max_speed", MAX_SPEED))
    if "joints" in given:
        raise given["joints"].error("joints needs joint_states")
    if "odometry" in given:
        limits = limit("max_speed", MAX_SPEED), limit("max_turn_rate", MAX_TURN_RATE)
        return OdometrySensor(ros, given["odometry"], *limits)
    return None
