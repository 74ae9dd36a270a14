"""Not for use by itself. In a group, it makes the group's later processes end after the pilot.

Ctrl-C reaches every process at once. A simulator that ended then could not show that it stands,
and the pilot would exit with an unconfirmed stop.
"""

import signal

from launch import LaunchDescription
from launch.actions import EmitEvent, RegisterEventHandler, SetLaunchConfiguration, Shutdown
from launch.event_handlers import OnProcessExit
from launch.events.process import SignalProcess

DEAF_TO_CTRL_C = ["env", "--block-signal=INT"]


def is_deaf(process):
    command = (process.process_details or {}).get("cmd", [])
    return command[: len(DEAF_TO_CTRL_C)] == DEAF_TO_CTRL_C


def end_with_the_pilot(event, context):
    if not event.process_name.startswith("pilot-"):
        return None
    end = EmitEvent(event=SignalProcess(signal_number=signal.SIGTERM, process_matcher=is_deaf))
    return [end] if context.is_shutdown else [end, Shutdown(reason="the pilot has ended")]


def generate_launch_description():
    return LaunchDescription(
        [
            SetLaunchConfiguration("launch-prefix", " ".join(DEAF_TO_CTRL_C)),
            RegisterEventHandler(OnProcessExit(on_exit=end_with_the_pilot)),
        ]
    )
