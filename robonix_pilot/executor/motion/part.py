"""A moving part of the robot: the actions that move it, and what shows that it stands."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.capabilities_keys import MovingPartKeys
from robonix_pilot.executor.drivers.action.monitor import ActionMonitor, ListedGoal
from robonix_pilot.executor.motion.rest import RestSensor
from robonix_pilot.executor.motion.sensors import JointSensor, PoseSensor
from robonix_pilot.executor.pose import Frames
from robonix_pilot.executor.ros.link import RosLink, discovered
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
from robonix_pilot.ros.support.tf_buffer import TransformError
from robonix_pilot.settings.yaml_file import Node

BASE = "base"
USUAL_FRAMES = Frames("map", "base_link")
BASE_TOLERANCE_M = 0.5  # twice Nav2's own, which leaves room for localisation
JOINT_TOLERANCE = 0.05
DOUBT_S = 10.0  # for so long after a halt that nothing showed, a stop says that


@dataclass
class PartUse:
    calls: int = 0  # of ours, that have not ended
    halted_at: float = -math.inf  # when a call of ours last ended before its time


class MovingPart:
    """One entry of `moving_parts`. The constructor raises ConfigError."""

    def __init__(self, name: str, node: Node, ros: RosLink) -> None:
        given = MovingPartKeys(node)
        self.name = name
        self.ros = ros
        # A reload makes the part anew, and must forget neither its calls nor what was heard of it.
        self.use = ros.shared((PartUse, name), PartUse)
        self.frames = given.pose
        self.has_joints = "joint_states" in given
        self.has_odometry = "odometry" in given
        self.is_base = name == BASE and not self.has_joints
        usual_tolerance = JOINT_TOLERANCE if self.has_joints else BASE_TOLERANCE_M
        self.goal_tolerance = given.goal_tolerance or usual_tolerance
        self.sensor = ros.shared((RestSensor, name, node.content), lambda: self._sensor(given))
        # Actions that hold the part without `moves`. A pose in their goal may be meant for an arm.
        self.held_only: set[str] = set()
        self.monitors: dict[str, ActionMonitor] = {}
        self._starts: dict[str, Sequence[str]] = {}
        for key, inner in given.actions.items():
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

    def no_evidence(self) -> str:
        """Why nothing can show that the part stands. Empty if something can."""
        if self.sensor and self.sensor.expected:
            return ""
        cause = self.sensor.why_unheard() if self.sensor else "it has no odometry or joint_states"
        return f"nothing shows whether {self} stands: {cause}"

    async def other_motion(self, wait_s: float, halted: Flag) -> str:
        """What a stop must add to its answer. Ask only between calls."""
        doubt = self.no_evidence() if time.monotonic() - self.use.halted_at < DOUBT_S else ""
        return await self.why_busy(wait_s, halted) or doubt

    async def why_busy(self, wait_s: float, halted: Flag) -> str:
        """Who else moves the part, unless that ends within the wait. Ask only between calls."""
        deadline = time.monotonic() + wait_s
        while sign := self._sign_of_motion():
            if halted or (left := deadline - time.monotonic()) <= 0:
                return f"{self} is moving, and not by us: {sign}"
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
        return list(filter(None, await asyncio.gather(self._no_rest(), self._no_pose())))

    def _sign_of_motion(self) -> str:
        if goals := self.active_goals():
            return f"another client has a goal on {goals[0].action}"
        return self.sensor.motion() if self.sensor else ""

    async def _no_rest(self) -> str:
        if self.sensor:
            await discovered(lambda: not self.no_evidence(), Flag())
        cause = self.no_evidence()
        return cause and (
            f"{cause}. A stop can then only say that its calls have ended: "
            "set odometry or joint_states under moving_parts"
        )

    async def _no_pose(self) -> str:
        try:
            if self.frames:
                await self.ros.transforms.lookup(self.frames, DISCOVERY_WAIT_S)
        except TransformError as error:
            return f"results cannot say where {self} ended: {error}"
        return ""

    def _sensor(self, given: MovingPartKeys) -> RestSensor | None:
        if given.joint_states:
            for key in set(given) & {"odometry", "max_turn_rate"}:
                raise given[key].error(f"{key} is for a base, and does not go with joint_states")
            return JointSensor(self.ros, given.joint_states, given.joints, given.max_speed)
        if "joints" in given:
            raise given["joints"].error("joints needs joint_states")
        frames = [self.frames] if self.frames else []
        if self.is_base:  # `odom` first, because localisation makes the map jump
            children = [*(one.child for one in frames), "base_link", "base_footprint"]
            frames = [*(Frames("odom", child) for child in children), *frames, USUAL_FRAMES]
        if not (frames or self.has_odometry):
            return None
        return PoseSensor(self.ros, given.odometry, frames, (given.max_speed, given.max_turn_rate))
