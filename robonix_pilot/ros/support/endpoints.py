"""The publishers and subscriptions of the ROS graph, and their types."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def node_of(endpoint: Any) -> str:
    """The full name of the node that has this publisher or subscription."""
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def type_name(kind: Any) -> str:
    """As the graph spells it: `geometry_msgs/msg/Twist`."""
    return "/".join([*kind.__module__.split(".")[:2], kind.__name__])


def other_type(endpoints: Iterable[Any], *kinds: Any) -> str:
    """Names a node that uses the topic with another type, and not also with one of these."""
    types: dict[str, list[str]] = {}
    for endpoint in endpoints:
        types.setdefault(node_of(endpoint), []).append(endpoint.topic_type)
    wanted = [type_name(kind) for kind in kinds]
    for node, used in types.items():
        if set(wanted).isdisjoint(used):
            return f"{node} uses the type {used[0]}, not {' or '.join(wanted)}"
    return ""
