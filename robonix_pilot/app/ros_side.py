"""The ROS half of a pilot. Importing this module is the test of whether ROS is there."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from rclpy.logging import LoggingSeverity

from robonix_pilot.app import logs, ros_arguments
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.ports import Monitored
from robonix_pilot.ros.node.cameras import Cameras
from robonix_pilot.ros.node.interface import Interface
from robonix_pilot.ros.node.lifecycle import PilotNode
from robonix_pilot.ros.node.parameters import Parameters
from robonix_pilot.ros.support.context import RosError, one_line, ros_context
from robonix_pilot.ros.support.logs import log_to_ros
from robonix_pilot.ros.support.spinner import Spinner
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import Settings


class RosSide:
    """Joins ROS, or raises ConfigError. What it opens is closed by `stack`."""

    def __init__(self, stack: AsyncExitStack, settings: Settings, ros_args: Sequence[str]) -> None:
        self._stack = stack
        self._settings = settings
        try:
            context = stack.enter_context(ros_context(ros_arguments.for_pilot(ros_args)))
            self._spinner = stack.enter_context(Spinner(context))
            self.node = PilotNode(context, self._spinner)
        except RosError as error:
            raise ConfigError(str(error)) from error
        except RuntimeError as error:
            raise ConfigError(f"ROS cannot make the node: {one_line(error)}") from error
        self._join_logs()
        self.cameras = Cameras(self.node, settings.camera) if settings.camera.topics else None
        if self.cameras:
            stack.callback(self.cameras.close)

    def attach(
        self, pilot: Pilot, monitored: Sequence[Monitored], apply: Callable[[Settings], None]
    ) -> Interface:
        Parameters(self.node, self._settings, apply)
        interface = Interface(
            self.node, self._spinner, pilot, monitored, self._settings.robot_frame
        )
        self._stack.push_async_callback(interface.close)
        return interface

    def _join_logs(self) -> None:
        """Either `log` or ROS's `--log-level` can ask for debug lines."""
        ours, theirs = logging.getLogger(logs.PACKAGE), self.node.get_logger()
        if ours.isEnabledFor(logging.DEBUG) or theirs.is_enabled_for(LoggingSeverity.DEBUG):
            ours.setLevel(logging.DEBUG)
            theirs.set_level(LoggingSeverity.DEBUG)
        self._stack.enter_context(log_to_ros(theirs))
