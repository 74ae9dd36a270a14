"""The `moving_parts` of a capabilities file, and which capability moves which."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.executor.driver import Driver
from robonix_pilot.executor.drivers.action import ActionDriver, nav2
from robonix_pilot.executor.drivers.action.client import ActionClient
from robonix_pilot.executor.drivers.publish import PublishDriver
from robonix_pilot.executor.motion.part import BASE, MovingPart
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.ros.support.endpoints import type_name
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node


class MovingParts:
    def __init__(self, described: dict[str, Node], ros: RosLink) -> None:
        self._ros = ros
        self._parts = {name: MovingPart(name, item, ros) for name, item in described.items()}
        self._namespace = ros.node.get_namespace().rstrip("/")
        self._usual_bases: dict[str, MovingPart] = {}  # by namespace
        wheeled = [part for part in self._parts.values() if part.has_odometry]
        # The robot's own base, whatever the file calls it.
        self._base = self._parts.get(BASE) or (wheeled[0] if len(wheeled) == 1 else None)

    def moved_by(
        self, driver: Driver, moves: Node | None, resources: Sequence[str]
    ) -> MovingPart | None:
        """`moves` is the entry's key of that name. Raises ConfigError."""
        part = self._named(moves) if moves else None
        if isinstance(driver, PublishDriver) and driver.is_velocity:
            namespace = driver.name.rpartition("/")[0]  # often only a controller's
            return part or self._usual_bases.get(namespace) or self._base_in(self._namespace)
        if not isinstance(driver, ActionDriver):
            return part
        part = part or next((p for p in self._parts.values() if p.knows(driver.name)), None)
        if usual_name := nav2.DRIVING_ACTIONS.get(type_name(driver.kind)):
            # So that a file that says nothing of moving parts stops truly too.
            part = part or self._base_in(driver.name.rpartition("/")[0])
            _add_nav2(part, driver.name, usual_name)
            _hear_recoveries(part, driver.name)
            return part
        if part is None and len(resources) == 1 and (part := self._parts.get(resources[0])):
            part.held_only.add(driver.name)
        if part:
            part.add_action(driver.name, ())
        if driver.grip and not (part and part.has_joints):
            raise driver.grip.given.node.error("grip needs `moves`: a part with joint_states")
        return part

    def held_by(self, driver: Driver, part: MovingPart) -> list[str]:
        """The resources of a call that moves this part. Zones bind what holds `base`."""
        drives = self.always_moves(driver) and not part.has_joints
        if isinstance(driver, ActionDriver):  # in another namespace, Nav2 drives another robot
            drives &= driver.name.rpartition("/")[0] == self._namespace
        return [part.name, BASE] if drives or part is self._base else [part.name]

    @staticmethod
    def always_moves(driver: Driver) -> bool:
        """Whether its ROS type alone says that it moves the robot."""
        if isinstance(driver, ActionDriver):
            return type_name(driver.kind) in nav2.DRIVING_ACTIONS
        return isinstance(driver, PublishDriver) and driver.is_velocity

    def _named(self, moves: Node) -> MovingPart:
        name = moves.text().strip()
        if name not in self._parts:
            advice = suggestion(name, self._parts) or "; describe it under moving_parts"
            raise moves.error(f"there is no moving part '{name}'{advice}")
        return self._parts[name]

    def _base_in(self, namespace: str) -> MovingPart:
        """The described base, else the usual one of ROS. Another namespace is another robot."""
        is_ours = namespace == self._namespace
        if is_ours and BASE in self._parts:
            return self._parts[BASE]
        if namespace not in self._usual_bases:
            pose = "pose: {frame: map, child: base_link}" if is_ours else ""
            usual = yaml_file.parse(f"odometry: {namespace}/odom\n{pose}", "the usual base")
            name = BASE if is_ours else f"{BASE} in {namespace or '/'}"
            self._parts[name] = self._usual_bases[namespace] = MovingPart(name, usual, self._ros)
        return self._usual_bases[namespace]


def _hear_recoveries(part: MovingPart, action: str) -> None:
    """The navigator's feedback tells of them, also when another server sends it its goals."""
    for inner in part.inner_actions(action):
        if inner.endswith(f"/{nav2.NAVIGATOR}") and (kind := nav2.navigator_type()):
            ActionClient.of(part.ros, kind, inner)


def _add_nav2(part: MovingPart, action: str, usual_name: str) -> None:
    if part.knows(action):
        return
    namespace = action.rpartition("/")[0]
    for name, inner in nav2.INNER_ACTIONS.items():
        part.add_action(f"{namespace}/{name}", [f"{namespace}/{one}" for one in inner])
    inner = nav2.INNER_ACTIONS.get(usual_name, ())
    part.add_action(action, [f"{namespace}/{one}" for one in inner])
