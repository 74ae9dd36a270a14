"""Start the simulated robot and a pilot for it. Takes every argument of pilot.launch.py."""

import argparse
import atexit
import contextlib
import shlex
import tempfile
from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.logging import get_logger
from launch_ros.actions import Node

from robonix_pilot.settings.flags import add_flags
from robonix_pilot.sim import CAMERA_TOPIC, CAPABILITIES_FILE
from robonix_pilot.sim.stage.models import HOW_TO_GET_A_MODEL, chosen_model

ARGUMENTS = {
    "namespace": ("", "The namespace of robot and pilot."),
    "model": ("auto", "A model's name at `upstream`, `local` or `scripted`."),
    "upstream": ("", "Base URL of an OpenAI-compatible server."),
    "atlas": ("embedded", "Address of a Robonix atlas, or `embedded`."),
    "params_file": ("", "A file of settings; config/pilot.yaml is an example."),
    "capabilities_file": (str(CAPABILITIES_FILE), "What the robot can do."),
    "policy_file": ("", "The operator's limits, approvals and denials."),
    "flags": ("", "Further flags of robonix-pilot."),
    "rviz": ("false", "Show the flat and the plan in RViz."),
    "rqt": ("false", "Open the operator's panel."),
    "speed": ("1.0", "The robot's pace."),
}


def start_model(given, stack):
    """Choose as `robonix-pilot demo` does: the configured endpoint, else local, else scripted."""
    parser = argparse.ArgumentParser()
    add_flags(parser)
    flags = {"--vlm-upstream": given["upstream"], "--config": given["params_file"]}
    parsed = parser.parse_args([f"{flag}={value}" for flag, value in flags.items() if value])
    report = get_logger("demo").info
    model = stack.enter_context(chosen_model(given["model"] or "auto", parsed, report))
    report(f"Model: {model.description}")
    if model.scripted:
        report(HOW_TO_GET_A_MODEL)
    return model


def beside_this(name):
    return PythonLaunchDescriptionSource(str(Path(__file__).with_name(name)))


def nodes(context):
    given = context.launch_configurations
    stack = contextlib.ExitStack()
    atexit.register(stack.close)  # by then the pilot has gone
    model = start_model(given, stack)
    # The simulated robot's journal must not mix with a real one's.
    state_dir = stack.enter_context(tempfile.TemporaryDirectory(prefix="robonix_pilot_demo_"))
    flags = shlex.join(["--state-dir", state_dir, *model.pilot_args])
    pilot = IncludeLaunchDescription(
        beside_this("pilot.launch.py"),
        launch_arguments=[("model", ""), ("flags", f"{flags} {given['flags']}")],
    )
    variables = {"ROBONIX_PILOT_CAMERA_TOPICS": CAMERA_TOPIC, **model.env}
    sim = Node(
        package="robonix_pilot",
        executable="sim",
        exec_name="sim",
        namespace=given["namespace"] or None,
        arguments=["--speed", given["speed"]],
        output="screen",
        sigterm_timeout="30",  # as long as the pilot may take to stop it
    )
    return [
        GroupAction([IncludeLaunchDescription(beside_this("simulator_last.launch.py")), sim]),
        GroupAction([*(SetEnvironmentVariable(*item) for item in variables.items()), pilot]),
    ]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
