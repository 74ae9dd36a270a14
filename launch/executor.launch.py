"""Start only the embedded atlas and executor, for a pilot on another computer."""

import shlex

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

SETTINGS = {
    "capabilities_file": ("--capabilities-file", "What the robot can do."),
    "places_file": ("--places-file", "Named places."),
    "listen": ("--listen", "The address to serve at. Unless set, it is 127.0.0.1:50051."),
}
OTHERS = {
    "namespace": "The robot's namespace.",
    "flags": "Further flags of `robonix-pilot executor`, such as those for TLS.",
    "use_sim_time": "Whether to follow /clock.",
}


def nodes(context):
    given = context.launch_configurations
    flags = [f"{flag}={given[name]}" for name, (flag, _) in SETTINGS.items() if given[name]]
    sim_time = ["-p", f"use_sim_time:={given['use_sim_time']}"] if given["use_sim_time"] else None
    return [
        Node(
            package="robonix_pilot",
            executable="pilot",
            exec_name="executor",
            namespace=given["namespace"] or None,
            arguments=["executor", *shlex.split(given["flags"]), *flags],
            ros_arguments=sim_time,
            output="screen",
            sigterm_timeout="30",  # it stops the robot before it exits
        )
    ]


def generate_launch_description():
    arguments = OTHERS | {name: text for name, (_, text) in SETTINGS.items()}
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
