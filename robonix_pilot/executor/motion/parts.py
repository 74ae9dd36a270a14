"""The `moving_parts` of a capabilities file, and which capability moves which."""

from __future__ import annotations

from collections.abc import Collection

from robonix_pilot.executor.driver import Driver
from robonix_pilot.executor.drivers.action import ActionDriver, nav2
from robonix_pilot.executor.drivers.publish import PublishDriver
from robonix_pilot.executor.motion.part import MovingPart
from robonix_pilot.executor.ros.graph import type_name
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

BASE = "base"


class MovingParts:
    def __init__(self, described: dict[str, Node], ros: RosLink) -> None:
        self._ros = ros
        self._parts = {name: MovingPart(name, item, ros) for name, item in described.items()}
        self._nav2_bases: dict[str, MovingPart] = {}  # by namespace

    def moved_by(
        self, driver: Driver, moves: Node | None, resources: Collection[str]
    ) -> MovingPart | None:
        """`moves` is the entry's key of that name. Raises ConfigError."""
        part = self._named(moves) if moves else None
        if isinstance(driver, PublishDriver) and driver.is_velocity and BASE in resources:
            return part or self._parts.get(BASE)
        if not isinstance(driver, ActionDriver):
            return part
        namespace = driver.name.rpartition("/")[0]
        if usual_name := nav2.DRIVING_ACTIONS.get(type_name(driver.kind)):
            # So that a file that says nothing of moving parts stops truly too.
            part = part or self._nav2_base(namespace)
            if not part.knows(driver.name):
                for name, inner in nav2.INNER_ACTIONS.items():
                    part.add_action(f"{namespace}/{name}", [f"{namespace}/{one}" for one in inner])
                inner = nav2.INNER_ACTIONS.get(usual_name, ())
                part.add_action(driver.name, [f"{namespace}/{one}" for one in inner])
        elif part:
            part.add_action(driver.name, ())
        return part

    def _named(self, moves: Node) -> MovingPart:
        name = moves.text().strip()
        if name not in self._parts:
            advice = suggestion(name, self._parts) or "; describe it under moving_parts"
            raise moves.error(f"there is no moving part '{name}'{advice}")
        return self._parts[name]

    def _nav2_base(self, namespace: str) -> MovingPart:
        """The described base, else Nav2's usual one. Another namespace is another robot."""
        is_ours = namespace == self._ros.node.get_namespace().rstrip("/")
        if is_ours and BASE in self._parts:
            return self._parts[BASE]
        if namespace not in self._nav2_bases:
            pose = "pose: {frame: map, child: base_link}" if is_ours else ""
            usual = yaml_file.parse(f"odometry: {namespace}/odom\n{pose}", "Nav2's usual base")
            name = BASE if is_ours else f"{BASE} in {namespace or '/'}"
            self._parts[name] = self._nav2_bases[namespace] = MovingPart(name, usual, self._ros)
        return self._nav2_bases[namespace]
