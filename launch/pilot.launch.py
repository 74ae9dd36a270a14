"""Start the pilot. An argument that is left empty overrides nothing."""

import shlex
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from ament_index_python.resources import has_resource
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

# These go to the pilot as flags. As parameters, launch would turn a model named 12E3 into a number.
SETTINGS = {
    "model": ("--vlm-model", "The model's name at the server."),
    "upstream": ("--vlm-upstream", "Base URL of an OpenAI-compatible server."),
    "atlas": ("--atlas", "Address of a Robonix atlas. Unless set somewhere, it is `embedded`."),
    "capabilities_file": ("--capabilities-file", "What the robot can do."),
    "policy_file": ("--policy-file", "The operator's limits, approvals and denials."),
}
OTHERS = {
    "namespace": ("", "The robot's namespace."),
    "params_file": ("", "A file of settings; config/pilot.yaml is an example."),
    "flags": ("", "Further flags of robonix-pilot, such as '--camera-topics image_raw'."),
    "use_sim_time": ("", "Whether to follow /clock."),
    "rviz": ("false", "Show the plan in RViz."),
    "rqt": ("false", "Open the operator's panel."),
}


def rviz(clock, common):
    wanted = IfCondition(LaunchConfiguration("rviz"))
    if not has_resource("packages", "rviz2"):
        # Launch would raise and exit, and leave the pilot running with nobody to end it.
        return LogInfo(msg="RViz is not started: the package rviz2 is missing.", condition=wanted)
    config = Path(get_package_share_directory("robonix_pilot"), "config", "pilot.rviz")
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(config)],
        ros_arguments=clock,
        remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],  # in the namespace, as Nav2's
        condition=wanted,
        **common,
    )


def nodes(context):
    given = context.launch_configurations
    flags = ["--ros=on", '--config-json={"atlas": "embedded"}', *shlex.split(given["flags"])]
    flags += [f"{flag}={given[name]}" for name, (flag, _) in SETTINGS.items() if given[name]]
    # Not `parameters=`: launch skips a file that is missing, and with it perhaps the policy.
    params = ["--params-file", given["params_file"]] if given["params_file"] else []
    clock = ["-p", f"use_sim_time:={given['use_sim_time']}"] if given["use_sim_time"] else []
    common = {"namespace": given["namespace"] or None, "output": "screen"}
    return [
        Node(
            package="robonix_pilot",
            executable="pilot",
            name="pilot",
            arguments=flags,
            ros_arguments=params + clock,
            sigterm_timeout="30",  # the pilot stops the robot before it exits
            **common,
        ),
        rviz(clock, common),
        Node(
            package="robonix_pilot",
            executable="pilot",
            exec_name="panel",
            arguments=["panel", "--pilot", "pilot"],
            condition=IfCondition(LaunchConfiguration("rqt")),
            **common,
        ),
    ]


def generate_launch_description():
    arguments = OTHERS | {name: ("", text) for name, (_, text) in SETTINGS.items()}
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
