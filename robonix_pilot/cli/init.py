"""`robonix-pilot init`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ament_index_python import get_package_share_directory
from rclpy.node import Node

from robonix_pilot.drafting.draft import draft
from robonix_pilot.drafting.survey import survey
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S, RosError, ros_context
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import split_ros_args


def main(argv: list[str]) -> int:
    own, ros_args = split_ros_args(argv)
    parser = argparse.ArgumentParser(
        "robonix-pilot init",
        description="Print a capabilities file, drafted from the live ROS graph. It calls nothing.",
        epilog="For a robot in a namespace, add: --ros-args -r __ns:=/robot1",
    )
    parser.add_argument(
        "--wait",
        type=float,
        default=DISCOVERY_WAIT_S,
        metavar="SECONDS",
        help="for discovery, at least [%(default)g]",
    )
    options = parser.parse_args(own)
    try:
        with ros_context(ros_args) as context:
            node = Node(
                "pilot_init", context=context, enable_rosout=False, start_parameter_services=False
            )
            graph = survey(node, options.wait)
            node.destroy_node()
    except RosError as error:
        raise ConfigError(str(error)) from None
    text = draft(graph, Path(get_package_share_directory("robonix_pilot"), "config", "nav2"))
    if not text:
        print(
            "robonix-pilot init: found nothing to offer. Is the robot running, with this "
            "ROS_DOMAIN_ID and namespace? A slow network may need --wait 10.",
            file=sys.stderr,
        )
        return 1
    print(text, end="")
    return 0
