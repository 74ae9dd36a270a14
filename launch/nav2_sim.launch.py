"""Start Nav2 on its own loopback simulator, and a pilot for it. It needs Nav2 for Jazzy.

It takes nav2.launch.py's arguments. The robot is in Nav2's depot, with the places that are in
config/nav2/depot_places.yaml.
"""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

ARGUMENTS = {
    "map": ("nav2_bringup", "maps/depot.yaml", "The map. The robot starts at its origin."),
    "nav2_params_file": ("nav2_bringup", "params/nav2_params.yaml", "Nav2's parameters."),
    "places_file": ("robonix_pilot", "config/nav2/depot_places.yaml", "Named places on the map."),
}
# The simulator does nothing until it has been given a pose.
INITIAL_POSE = (
    *("ros2", "topic", "pub", "--times", "3", "--keep-alive", "1", "initialpose"),
    *("geometry_msgs/msg/PoseWithCovarianceStamped", "{header: {frame_id: map}}"),
)


def shared(package, path):
    return str(Path(get_package_share_directory(package), path))


def nav2(context):
    given = context.launch_configurations
    if given.get("namespace"):
        raise RuntimeError("Nav2's loopback simulator cannot run in a namespace")
    parameters = {
        "params_file": given["nav2_params_file"],
        "launch-prefix": LaunchConfiguration("launch-prefix"),
    }
    navigation = shared("nav2_bringup", "launch/navigation_launch.py")
    simulator = shared("nav2_loopback_sim", "loopback_simulation.launch.py")
    last = shared("robonix_pilot", "launch/simulator_last.launch.py")
    processes = [
        IncludeLaunchDescription(last),
        # Nav2's launch files have a `params_file` too, and must not see the pilot's arguments.
        GroupAction(
            [IncludeLaunchDescription(path) for path in (simulator, navigation)],
            forwarding=False,
            launch_configurations=parameters,
        ),
        Node(
            package="nav2_map_server",
            executable="map_server",
            parameters=[{"yaml_filename": given["map"]}],
        ),
        Node(
            package="nav2_lifecycle_manager",
            executable="lifecycle_manager",
            name="lifecycle_manager_map_server",
            parameters=[{"autostart": True, "node_names": ["map_server"]}],
        ),
        *(
            Node(
                package="tf2_ros",
                executable="static_transform_publisher",
                arguments=["--frame-id", parent, "--child-frame-id", child],
            )
            for parent, child in (("base_footprint", "base_link"), ("base_link", "base_scan"))
        ),
        ExecuteProcess(cmd=INITIAL_POSE, name="initial_pose"),
    ]
    patience = SetLaunchConfiguration("sigterm_timeout", "30")  # as long as the pilot may take
    return [patience, GroupAction(processes)]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=shared(package, path), description=text)
        for name, (package, path, text) in ARGUMENTS.items()
    ]
    pilot = IncludeLaunchDescription(shared("robonix_pilot", "launch/nav2.launch.py"))
    return LaunchDescription([*declarations, OpaqueFunction(function=nav2), pilot])
