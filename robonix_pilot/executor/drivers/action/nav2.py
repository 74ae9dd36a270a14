"""What is particular to Nav2's goals and results, from Humble to Lyrical."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import Any

from robonix_pilot.executor.messages.failures import code_in_words
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.pose import Pose

CONTROLLER = "follow_path"
NAVIGATOR = "navigate_to_pose"
DRIVING_ACTIONS = {  # their usual names, by type
    "nav2_msgs/action/NavigateToPose": "navigate_to_pose",
    "nav2_msgs/action/NavigateThroughPoses": "navigate_through_poses",
    "nav2_msgs/action/FollowWaypoints": "follow_waypoints",
    "nav2_msgs/action/FollowGPSWaypoints": "follow_gps_waypoints",
    "nav2_msgs/action/FollowPath": "follow_path",
    "nav2_msgs/action/Spin": "spin",
    "nav2_msgs/action/BackUp": "backup",
    "nav2_msgs/action/DriveOnHeading": "drive_on_heading",
    "nav2_msgs/action/AssistedTeleop": "assisted_teleop",
    "nav2_msgs/action/DockRobot": "dock_robot",
    "nav2_msgs/action/UndockRobot": "undock_robot",
    "nav2_msgs/action/FollowObject": "follow_object",
    "opennav_following_msgs/action/FollowObject": "follow_object",
    "opennav_docking_msgs/action/DockRobot": "dock_robot",  # Humble's
    "opennav_docking_msgs/action/UndockRobot": "undock_robot",
}
INNER_ACTIONS: dict[str, tuple[str, ...]] = {
    "follow_waypoints": ("navigate_to_pose",),
    "follow_gps_waypoints": ("navigate_to_pose",),
    "dock_robot": ("navigate_to_pose",),
    "navigate_to_pose": ("follow_path", "spin", "backup", "drive_on_heading"),
    "navigate_through_poses": ("follow_path", "spin", "backup", "drive_on_heading"),
    "undock_robot": (),
    "assisted_teleop": (),
    "follow_object": (),
}
# Other fields with a pose, such as a dock's, do not say where the robot is to end.
_GOAL_FIELDS = ("poses", "pose", "path", "goal", "goals", "goal_pose", "target_pose", "waypoints")


def navigator_type() -> Any:
    """None if it is not installed."""
    try:
        return getattr(import_module("nav2_msgs.action"), "NavigateToPose", None)
    except ImportError:
        return None


def poses_of(goal: Any) -> list[Pose]:
    """The stamped poses that a goal names, in order."""
    for field in _GOAL_FIELDS:
        value: Any = getattr(goal, field, None)
        # A Path wraps its list, and so does Kilted's nav_msgs/Goals.
        listed = getattr(value, "poses", getattr(value, "goals", value))
        frame = value.header.frame_id if hasattr(value, "header") else ""
        items = listed if isinstance(listed, list) else [listed]
        if poses := [Pose.of(item) for item in items if type(item).__name__ == "PoseStamped"]:
            return [replace(pose, frame=pose.frame or frame) for pose in poses]
    return []


def waypoints_of(goal: Any) -> dict[int, Pose]:
    """Those of its poses that must each be reached, by index. A path's may be cut short."""
    if "Waypoints" not in type(goal).__name__ and not hasattr(goal, "waypoints"):
        return {}
    return dict(list(enumerate(poses_of(goal)))[getattr(goal, "goal_index", 0) :])


def missed_waypoints(goal: Any, result: Any, places: Places) -> str:
    """Nav2's follower succeeds when it has tried each waypoint, also if it reached none."""
    poses, words = poses_of(goal), []
    for missed in getattr(result, "missed_waypoints", ()):
        # Humble gives a number, Jazzy a MissedWaypoint, and later ones a WaypointStatus.
        index = getattr(missed, "waypoint_index", getattr(missed, "index", missed))
        where = f" ({_named(poses[index], places)})" if index < len(poses) else ""
        code = getattr(missed, "error_code", 0)
        causes = [
            code_in_words(type(result), code) if code else "",
            getattr(missed, "error_msg", ""),
        ]
        words.append(": ".join(filter(None, [f"missed waypoint {index + 1}{where}", *causes])))
    return "; ".join(words)


def _named(pose: Pose, places: Places) -> str:
    here = (pose.x, pose.y, pose.frame)
    names = (
        place.name for place in places.all().values() if (place.x, place.y, place.frame) == here
    )
    return next(names, f"x {pose.x:g}, y {pose.y:g}")
