"""What a robot offers on the ROS graph. It only listens, and reads parameters."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rcl_interfaces.msg import ParameterValue
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from robonix_pilot.executor.drivers.action.arms import GRIPPER_ACTIONS

TRAJECTORY = "control_msgs/action/FollowJointTrajectory"
MOVE_GROUP = "moveit_msgs/action/MoveGroup"
_SEND_GOAL = "/_action/send_goal"
_POLL_S, _QUIET_S, _LONGEST_S, _LISTEN_S = 0.2, 1.0, 20.0, 4.0
_OF_THE_PILOT = "robonix_pilot/srv/Approve"
# The other services of a node that serves one of these are its plumbing too.
_OF_FRAMEWORKS = ("nav2_msgs/", "moveit_msgs/", "controller_manager_msgs/", _OF_THE_PILOT)
_PLUMBING = (
    "rcl_interfaces/",
    "lifecycle_msgs/",
    "composition_interfaces/",
    "type_description_interfaces/",
    "rosbag2_interfaces/",
    "tf2_msgs/",
    "control_msgs/srv/QueryTrajectoryState",
    "sensor_msgs/srv/SetCameraInfo",
    "robonix_pilot/action/RunTask",
    "robonix_pilot/srv/SimState",
)


@dataclass
class GraphTypes:
    """Types by name. A name is relative to the namespace, and what lies outside it is left out."""

    actions: dict[str, str] = field(default_factory=dict)
    services: dict[str, str] = field(default_factory=dict)
    published: dict[str, str] = field(default_factory=dict)
    subscribed: dict[str, str] = field(default_factory=dict)
    plumbing: set[str] = field(default_factory=set)  # names among the above
    outside: set[str] = field(default_factory=set)  # the other namespaces that have nodes
    joints: dict[str, list[str]] = field(default_factory=dict)  # by a controller's action
    servers: dict[str, str] = field(default_factory=dict)  # the full name of each action's node
    urdf: str = ""
    srdf: str = ""


def survey(node: Node, wait_s: float) -> GraphTypes:
    """ROS does not say when discovery is over, so it ends when nothing new has come for a while."""
    began = changed = time.monotonic()
    graph = GraphTypes()
    while (now := time.monotonic()) < began + wait_s or (
        now < changed + _QUIET_S and now < began + _LONGEST_S
    ):
        time.sleep(_POLL_S)
        if (latest := _read(node)) != graph:
            graph, changed = latest, time.monotonic()
    prefix = node.get_namespace().rstrip("/") + "/"
    namespaces = {namespace for _, namespace in node.get_node_names_and_namespaces()}
    graph.outside = {one for one in namespaces if not f"{one}/".startswith(prefix)}
    _ask_of_arms(node, graph)
    return graph


def _read(node: Node) -> GraphTypes:
    graph, prefix = GraphTypes(), node.get_namespace().rstrip("/") + "/"

    def ours(listing: Any) -> dict[str, str]:
        return {
            name.removeprefix(prefix): kinds[0]
            for name, kinds in listing
            if name.startswith(prefix)
        }

    for other in node.get_node_names_and_namespaces():
        with suppress(RuntimeError):  # it has just left
            served = ours(node.get_service_names_and_types_by_node(*other))
            published = ours(node.get_publisher_names_and_types_by_node(*other))
            subscribed = ours(node.get_subscriber_names_and_types_by_node(*other))
            graph.subscribed |= subscribed
            graph.published |= {
                n: kind for n, kind in published.items() if not kind.startswith("robonix_pilot/")
            }
            framework = other[0] == "pilot_executor" or any(
                kind.startswith(_OF_FRAMEWORKS) for kind in served.values()
            )
            for name, kind in served.items():
                if name.endswith(_SEND_GOAL):
                    name = name.removesuffix(_SEND_GOAL)
                    graph.actions[name] = kind.removesuffix("_SendGoal")
                    graph.servers[name] = f"{other[1].rstrip('/')}/{other[0]}"
                elif "/_" not in f"/{name}":
                    graph.services[name] = kind
                if framework or kind.startswith(_PLUMBING):
                    graph.plumbing.add(name)
            graph.plumbing.update(published if framework else ())
            if _OF_THE_PILOT in served.values():  # what people send to it, but not its cameras
                graph.plumbing.update(n for n, kind in subscribed.items() if "std_msgs/" in kind)
    return graph


def _ask_of_arms(node: Node, graph: GraphTypes) -> None:
    texts = {"robot_description": "", "robot_description_semantic": ""}
    for action, kind in graph.actions.items():
        server = graph.servers[action]
        if kind == TRAJECTORY:
            graph.joints[action] = list(_parameter(node, server, "joints").string_array_value)
        elif kind in GRIPPER_ACTIONS and (joint := _parameter(node, server, "joint").string_value):
            graph.joints[action] = [joint]
        elif kind == MOVE_GROUP:  # by default it publishes neither
            texts = {name: _parameter(node, server, name).string_value for name in texts}
    for name, text in texts.items():
        if not text and graph.joints and graph.published.get(name) == "std_msgs/msg/String":
            texts[name] = _latched_text(node, name)
    graph.urdf, graph.srdf = texts.values()


def _parameter(node: Node, server: str, name: str) -> Any:
    """An empty value if the node has no such parameter, or does not answer."""
    client = node.create_client(GetParameters, f"{server}/get_parameters")
    try:
        if client.wait_for_service(_LISTEN_S):
            answer = client.call_async(GetParameters.Request(names=[name]))
            if _spin_until(node, answer.done):
                return next(iter(answer.result().values), ParameterValue())
        return ParameterValue()
    finally:
        node.destroy_client(client)


def _latched_text(node: Node, topic: str) -> str:
    heard: list[Any] = []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    subscription = node.create_subscription(String, topic, heard.append, latched)
    _spin_until(node, lambda: heard)
    node.destroy_subscription(subscription)
    return str(heard[0].data) if heard else ""


def _spin_until(node: Node, happened: Callable[[], object]) -> bool:
    executor, deadline = SingleThreadedExecutor(context=node.context), time.monotonic() + _LISTEN_S
    executor.add_node(node)
    while not happened() and time.monotonic() < deadline:
        executor.spin_once(_POLL_S)
    executor.remove_node(node)
    executor.shutdown(0)
    return bool(happened())
