"""A ROS context that stays up until its owner is done with it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rclpy.context import Context

DISCOVERY_WAIT_S = 5.0  # a new node that Fast DDS misses is found at its next announcement, in 3 s


class RosError(Exception):
    """ROS cannot start; the message is one line."""


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[Context]:
    """Start ROS with these command-line arguments, and shut it down on the way out.

    `rclpy.init` would install signal handlers that close the context first, after which nothing
    could cancel a goal or publish a last status. Signals are left to the caller.
    """
    context = Context()
    try:
        context.init(list(arguments))
    except RuntimeError as error:
        if type(error).__name__ == "UnknownROSArgsError":  # which rclpy does not export
            raise RosError(f"unknown ROS arguments: {one_line(error)}") from error
        raise RosError(f"ROS cannot start: {one_line(error)}") from error
    try:
        yield context
    finally:
        context.try_shutdown()


def one_line(error: Exception) -> str:
    """An rcl error without its line breaks and the places in rcl's source."""
    return " ".join(re.sub(r", at \S+:\d+", "", str(error)).split())
