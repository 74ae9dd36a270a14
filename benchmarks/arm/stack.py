"""ros2_control and move_group as MoveIt's Panda demo has them, each a process of its own."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import psutil
import yaml
from ament_index_python import PackageNotFoundError, get_package_prefix, get_package_share_path

from benchmarks.rig.child import Child, environment

ARM, HAND = "panda_arm_controller", "panda_hand_controller"
CONTROLLERS = ("joint_state_broadcaster", ARM, HAND)
FINGER = "panda_finger_joint1"
READY = {f"panda_joint{n}": at for n, at in enumerate((0, -0.785, 0, -2.356, 0, 1.571, 0.785), 1)}

_PROGRAMS = {
    "robot_state_publisher": "robot_state_publisher/robot_state_publisher",
    "controller_manager": "controller_manager/ros2_control_node",
    "move_group": "moveit_ros_move_group/move_group",
}
_DESCRIPTION, _CONFIG = "moveit_resources_panda_description", "moveit_resources_panda_moveit_config"
_PARALLEL = "parallel_gripper_action_controller/GripperActionController"


@dataclass(frozen=True)
class Setup:
    """`arm` and `hand` are parameters of the mock hardware, such as `disable_commands`."""

    moveit: bool = True
    parallel_gripper: bool = False
    arm: Mapping[str, object] = field(default_factory=dict)
    hand: Mapping[str, object] = field(default_factory=dict)


def why_not() -> str:
    """Empty where all of it is installed."""
    packages = [_DESCRIPTION, _CONFIG, "gripper_controllers", "parallel_gripper_controller"]
    try:
        for package in (*(program.partition("/")[0] for program in _PROGRAMS.values()), *packages):
            get_package_prefix(package)
    except PackageNotFoundError:
        return f"MoveIt's Panda demo is not installed: there is no package {package}"
    return ""


class Panda:
    """Its controllers have yet to be loaded and activated."""

    def __init__(self, folder: Path, namespace: str, setup: Setup) -> None:
        self._folder, self._namespace = folder, namespace
        self._children: dict[str, Child] = {}
        urdf = {"robot_description": _urdf(setup)}
        self._write("robot_state_publisher", {"/**": urdf})
        self._write("move_group", {"/**": urdf | _move_group()})
        self._write("controller_manager", _controllers(setup, self._file("controller_manager")))

    def start(self, name: str) -> Child:
        package = _PROGRAMS[name].partition("/")[0]
        command: list[object] = [Path(get_package_prefix(package), "lib", _PROGRAMS[name])]
        command += [
            "--ros-args",
            "--params-file",
            self._file(name),
            "-r",
            f"__ns:={self._namespace}",
        ]
        command += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        env = environment() | {"ROS_LOG_DIR": str(self._folder), "RCUTILS_LOGGING_USE_STDOUT": "0"}
        self._children[name] = Child(command, self._folder / f"{name}.log", env)
        return self._children[name]

    def signal(self, name: str, number: int) -> None:
        self._children[name].processes()[0].send_signal(number)

    def kill(self, name: str) -> None:
        with suppress(psutil.NoSuchProcess):
            self.signal(name, signal.SIGKILL)
        self._children.pop(name).close()

    def close(self) -> None:
        for name in list(self._children):
            self.kill(name)

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.yaml"

    def _write(self, name: str, nodes: dict[str, Any]) -> None:
        wrapped = {node: {"ros__parameters": values} for node, values in nodes.items()}
        self._file(name).write_text(yaml.safe_dump(wrapped))


def _stock(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((get_package_share_path(_CONFIG) / "config" / name).read_text()))


def _urdf(setup: Setup) -> str:
    robot = ElementTree.parse(get_package_share_path(_DESCRIPTION) / "urdf/panda.urdf").getroot()
    add = ElementTree.SubElement
    for name, joints, given in (("arm", READY, setup.arm), ("hand", {FINGER: 0.035}, setup.hand)):
        system = add(robot, "ros2_control", name=name, type="system")
        hardware = add(system, "hardware")
        add(hardware, "plugin").text = "mock_components/GenericSystem"
        for key, value in given.items():
            add(hardware, "param", name=key).text = str(value)
        for joint_name, position in joints.items():
            joint = add(system, "joint", name=joint_name)
            add(joint, "command_interface", name="position")
            for interface, value in (("position", position), ("velocity", 0)):
                state = add(joint, "state_interface", name=interface)
                add(state, "param", name="initial_value").text = str(float(value))
    return ElementTree.tostring(robot, encoding="unicode")


def _controllers(setup: Setup, file: Path) -> dict[str, Any]:
    nodes = {
        name: node["ros__parameters"] for name, node in _stock("ros2_controllers.yaml").items()
    }
    for name in CONTROLLERS:
        nodes["controller_manager"][name]["params_file"] = str(file)
    if setup.parallel_gripper:
        nodes["controller_manager"][HAND]["type"] = _PARALLEL
    return {f"/**/{name}": values for name, values in nodes.items()}


def _move_group() -> dict[str, Any]:
    """With OMPL alone, and only the plugins that plan and execute."""
    ompl = _stock("ompl_planning.yaml")
    ompl["response_adapters"].remove("default_planning_response_adapters/DisplayMotionPath")
    srdf = (get_package_share_path(_CONFIG) / "config/panda.srdf").read_text()
    unused = ("LoadGeometryFromFileService", "SaveGeometryToFileService", "GetUrdfService")
    unused_too = ("CartesianPath", "Kinematics", "Plan", "QueryPlanners", "StateValidation")
    disabled = [*unused, *(f"MoveGroup{one}Service" for one in unused_too), "ClearOctomapService"]
    return {
        # The demo publishes the transform to the world, which is the same as fixing the arm in it.
        "robot_description_semantic": srdf.replace('type="floating"', 'type="fixed"'),
        "robot_description_kinematics": _stock("kinematics.yaml"),
        "robot_description_planning": _stock("joint_limits.yaml"),
        "planning_pipelines": ["ompl"],
        "default_planning_pipeline": "ompl",
        "ompl": ompl,
        "disable_capabilities": " ".join(f"move_group/{name}" for name in disabled),
        **_stock("gripper_moveit_controllers.yaml"),
    }
