"""Nav2's servers, each a process that can be frozen, killed and started again."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import yaml
from ament_index_python import PackageNotFoundError, get_package_prefix

from benchmarks.nav2 import room
from benchmarks.rig.child import Child, environment

LOCALISATION = {"map_server": "nav2_map_server/map_server", "amcl": "nav2_amcl/amcl"}
NAVIGATION = {
    "controller_server": "nav2_controller/controller_server",
    "planner_server": "nav2_planner/planner_server",
    "behavior_server": "nav2_behaviors/behavior_server",
    "velocity_smoother": "nav2_velocity_smoother/velocity_smoother",
    "bt_navigator": "nav2_bt_navigator/bt_navigator",
    "waypoint_follower": "nav2_waypoint_follower/waypoint_follower",
    "docking_server": "opennav_docking/opennav_docking",
}
MANAGER = "lifecycle_manager_navigation"

_MANAGERS = {"lifecycle_manager_localization": LOCALISATION, MANAGER: NAVIGATION}
_PROGRAMS = LOCALISATION | NAVIGATION
_PROGRAMS |= dict.fromkeys(_MANAGERS, "nav2_lifecycle_manager/lifecycle_manager")
_REMAPPED = {
    "controller_server": ["cmd_vel:=cmd_vel_nav"],
    "behavior_server": ["cmd_vel:=cmd_vel_nav"],
    "velocity_smoother": ["cmd_vel:=cmd_vel_nav", "cmd_vel_smoothed:=cmd_vel"],
    **{name: [f"__node:={name}"] for name in _MANAGERS},
}
_PURE_PURSUIT = "nav2_regulated_pure_pursuit_controller"


def why_not() -> str:
    """Empty where Nav2 is installed."""
    packages = ["nav2_bringup", _PURE_PURSUIT, *(p.partition("/")[0] for p in _PROGRAMS.values())]
    try:
        for package in packages:
            get_package_prefix(package)
    except PackageNotFoundError:
        return f"Nav2 is not installed: there is no package {package}"
    return ""


class Nav2:
    """With Nav2's own parameters and behaviour trees, but for what `_parameters` changes."""

    def __init__(self, folder: Path, *, stock_timeouts: bool) -> None:
        self._folder = folder
        self._file = folder / "nav2_params.yaml"
        self._file.write_text(yaml.safe_dump(_parameters(room.write_map(folder), stock_timeouts)))
        self._children: dict[str, Child] = {}

    def start(self) -> None:
        for name in ("base", *_PROGRAMS):
            self._spawn(name)
        self._wait_until_active()

    def signal(self, name: str, number: int) -> None:
        self._children[name].processes()[0].send_signal(number)

    def restart_navigation(self) -> None:
        """All of it, because a lifecycle manager can hang on a server that was killed."""
        for name in (*NAVIGATION, MANAGER):
            self._kill(name)
        for name in (*NAVIGATION, MANAGER):
            self._spawn(name)
        self._wait_until_active()

    def close(self) -> None:
        for name in list(self._children):
            self._kill(name)

    def _spawn(self, name: str) -> None:
        command: list[object] = [sys.executable, "-m", "benchmarks.nav2.base"]
        if name in _PROGRAMS:
            package = _PROGRAMS[name].partition("/")[0]
            command = [Path(get_package_prefix(package), "lib", _PROGRAMS[name])]
        command += ["--ros-args", "--params-file", self._file]
        command += [word for rule in _REMAPPED.get(name, ()) for word in ("-r", rule)]
        env = environment() | {"ROS_LOG_DIR": str(self._folder)}
        self._children[name] = Child(command, self._folder / f"{name}.log", env)

    def _wait_until_active(self) -> None:
        self._children[MANAGER].wait_for_log("Managed nodes are active")

    def _kill(self, name: str) -> None:
        with suppress(psutil.NoSuchProcess):  # one that has died must not leave the rest running
            self.signal(name, signal.SIGKILL)
        self._children.pop(name).close()


def _parameters(map_file: Path, stock_timeouts: bool) -> dict[str, Any]:
    stock = Path(get_package_prefix("nav2_bringup"), "share/nav2_bringup/params/nav2_params.yaml")
    parameters: dict[str, Any] = yaml.safe_load(stock.read_text())

    def of(node: str) -> dict[str, Any]:
        values: dict[str, Any] = parameters.setdefault(node, {}).setdefault("ros__parameters", {})
        return values

    for node in ("base", *NAVIGATION):
        of(node)["enable_stamped_cmd_vel"] = False
    for manager, nodes in _MANAGERS.items():
        of(manager).update(node_names=list(nodes))
    of("/**").update(autostart=True)
    of("map_server").update(yaml_filename=str(map_file))
    # The odometry is exact. Without this, a test could not tell the pilot's error from AMCL's.
    of("amcl").update({f"alpha{number}": 0.001 for number in range(1, 6)})
    of("amcl").update(base_frame_id="base_link", set_initial_pose=True)
    # MPPI, the stock controller, would take a whole core.
    of("controller_server")["FollowPath"] = {
        "plugin": f"{_PURE_PURSUIT}::RegulatedPurePursuitController"
    }
    dock = {"type": "simple_charging_dock", "frame": "map", "pose": list(room.DOCK)}
    of("docking_server").update(docks=["home_dock"], home_dock=dock)
    of("docking_server")["simple_charging_dock"].update(use_external_detection_pose=False)
    if not stock_timeouts:  # which a busy machine misses
        of("bt_navigator").update(default_server_timeout=1000)
        of("amcl").update(transform_tolerance=3.0)
        of("docking_server")["controller"].update(transform_tolerance=1.0)
        for manager in _MANAGERS:
            of(manager).update(bond_timeout=0.0)
    return parameters
