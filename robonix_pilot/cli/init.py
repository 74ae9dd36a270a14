"""`robonix-pilot init`."""

from __future__ import annotations

import argparse
import sys

from robonix_pilot.drafting.live import draft_live
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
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
    text = draft_live(ros_args, options.wait)
    if not text:
        print(
            "robonix-pilot init: found nothing to offer. Is the robot running, with this "
            "ROS_DOMAIN_ID and namespace? A slow network may need --wait 10.",
            file=sys.stderr,
        )
        return 1
    print(text, end="")
    return 0
