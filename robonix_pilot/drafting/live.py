"""Drafts a capabilities file from the ROS graph that is running now."""

from __future__ import annotations

from pathlib import Path

from ament_index_python import get_package_share_directory
from rclpy.node import Node

from robonix_pilot.drafting.draft import draft
from robonix_pilot.drafting.survey import survey
from robonix_pilot.ros.support.context import RosError, ros_context
from robonix_pilot.settings.errors import ConfigError


def draft_live(ros_args: list[str], wait_s: float) -> str:
    """Empty if there is nothing to offer. Raises ConfigError."""
    try:
        with ros_context(ros_args) as context:
            node = Node(
                "pilot_init", context=context, enable_rosout=False, start_parameter_services=False
            )
            graph = survey(node, wait_s)
            node.destroy_node()
    except RosError as error:
        raise ConfigError(str(error)) from None
    return draft(graph, Path(get_package_share_directory("robonix_pilot"), "config"))
