"""What a robot offers on the ROS graph. It only listens."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

TRAJECTORY = "control_msgs/action/FollowJointTrajectory"
_SEND_GOAL = "/_action/send_goal"
_POLL_S, _QUIET_S, _LONGEST_S, _LISTEN_S = 0.2, 1.0, 20.0, 2.0
_OF_THE_PILOT = "robonix_pilot/srv/Approve"
# The other services of a node that serves one of these are its plumbing too.
_OF_FRAMEWORKS = ("nav2_msgs/", "controller_manager_msgs/", _OF_THE_PILOT)
_PLUMBING = (
    "rcl_interfaces/",
    "lifecycle_msgs/",
    "composition_interfaces/",
    "type_description_interfaces/",
    "rosbag2_interfaces/",
    "tf2_msgs/",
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
    joints: dict[str, list[str]] = field(default_factory=dict)  # by trajectory action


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
    for action, kind in graph.actions.items():
        if kind == TRAJECTORY:
            graph.joints[action] = _joints(node, action.rpartition("/")[0], graph)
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
                elif "/_" not in f"/{name}":
                    graph.services[name] = kind
                if framework or kind.startswith(_PLUMBING):
                    graph.plumbing.add(name)
            graph.plumbing.update(published if framework else ())
            if _OF_THE_PILOT in served.values():  # what people send to it, but not its cameras
                graph.plumbing.update(n for n, kind in subscribed.items() if "std_msgs/" in kind)
    return graph


def _joints(node: Node, controller: str, graph: GraphTypes) -> list[str]:
    """From the controller's state topic. Empty if it is silent."""
    topic, heard = f"{controller}/controller_state".lstrip("/"), list[Any]()
    with suppress(ImportError):
        from control_msgs.msg import JointTrajectoryControllerState as State

        if topic in graph.published:
            subscription = node.create_subscription(
                State, topic, heard.append, qos_profile_sensor_data
            )
            executor, deadline = (
                SingleThreadedExecutor(context=node.context),
                time.monotonic() + _LISTEN_S,
            )
            executor.add_node(node)
            while not heard and time.monotonic() < deadline:
                executor.spin_once(_POLL_S)
            executor.shutdown(0)
            node.destroy_subscription(subscription)
    return list(heard[0].joint_names) if heard else []
