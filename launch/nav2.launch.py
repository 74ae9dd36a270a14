"""Start the pilot for a robot on which Nav2 already runs. It takes pilot.launch.py's arguments."""

import json
import shlex
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource

SETTINGS = {
    "places_file": ("--places-file", "Named places; config/nav2/places.yaml is an example."),
    "camera": ("--camera-topics", "An Image or CompressedImage topic for the model to see."),
}


def share():
    return Path(get_package_share_directory("robonix_pilot"))


def add_flags(context):
    given = context.launch_configurations
    # The lowest layer of settings, so that an argument or a params file can name another file.
    defaults = {
        "atlas": "embedded",
        "capabilities_file": str(share() / "config" / "nav2" / "capabilities.yaml"),
    }
    flags = [f"--config-json={json.dumps(defaults)}"]
    flags += [f"{flag}={given[name]}" for name, (flag, _) in SETTINGS.items() if given[name]]
    return [SetLaunchConfiguration("flags", f"{shlex.join(flags)} {given.get('flags', '')}")]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, (_, text) in SETTINGS.items()
    ]
    pilot = PythonLaunchDescriptionSource(str(share() / "launch" / "pilot.launch.py"))
    return LaunchDescription(
        [*declarations, OpaqueFunction(function=add_flags), IncludeLaunchDescription(pilot)]
    )
