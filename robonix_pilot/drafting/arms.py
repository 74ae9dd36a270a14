"""The entries for MoveIt and ros2_control: those of the shipped file, with this robot's names."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from pathlib import Path

from robonix_pilot.drafting.description import Description, Group
from robonix_pilot.drafting.entries import Commented, Entry, name_from, shipped_entries
from robonix_pilot.drafting.survey import MOVE_GROUP, TRAJECTORY, GraphTypes
from robonix_pilot.executor.drivers.action.arms import GRIPPER_ACTIONS

ARM = "arm"  # one part for all of MoveIt's groups, because it runs one motion at a time

_OF_MOVEIT = (MOVE_GROUP, "moveit_msgs/action/ExecuteTrajectory")
_NO_SCENE = (
    "MoveIt avoids only what is in its planning scene. Add your table and walls to it, or narrow "
    "x, y and z, before you remove needs_approval."
)


class ArmDraft:
    def __init__(self, graph: GraphTypes, folder: Path, parts: Entry) -> None:
        """It adds to `parts`."""
        self._graph = graph
        self._shipped = shipped_entries(folder / "capabilities.yaml")
        self._parts = parts
        self._robot = robot = Description(graph.urdf, graph.srdf)
        self._move_group = next((n for n, k in graph.actions.items() if k == MOVE_GROUP), "")
        self._controllers = {
            action: graph.joints[action]
            for action, kind in sorted(graph.actions.items())
            if kind == TRAJECTORY and graph.joints.get(action)
        }
        driven = {joint for joints in self._controllers.values() for joint in joints}
        self.arms = [arm for arm in robot.arms if self._move_group and driven >= {*arm.joints}]
        self.problems = robot.problems
        if self._move_group and not self.arms:
            self.problems.append(
                "MoveIt runs, but no arm was found. That needs the URDF, the SRDF, and a "
                "trajectory controller for each joint of a group."
            )

    def entries(self) -> Iterator[Commented]:
        planned = {joint for arm in self.arms for joint in arm.joints}
        inner = [action for action, joints in self._controllers.items() if planned & {*joints}]
        for action, kind in sorted(self._graph.actions.items()):
            if inner and kind in _OF_MOVEIT:
                self._add_part(ARM, inner, action)
        for arm in self.arms:
            yield from self._named_poses(arm)
            yield _NO_SCENE, self._hand(arm)
        for action in self._controllers:
            yield self._joints(action, ARM if action in inner else _part_of(action))
        for action, kind in sorted(self._graph.actions.items()):
            if kind in GRIPPER_ACTIONS:
                yield from self._gripper(action, kind)

    def hand_name(self, arm: Group) -> str:
        return "move_hand_to" if len(self.arms) == 1 else name_from(f"move_{arm.name}_hand_to")

    def _named_poses(self, arm: Group) -> Iterator[Commented]:
        if not (poses := {n: p for n, p in self._robot.poses.get(arm.name, {}).items() if p}):
            return
        entry, goal = self._planned("move_arm_to", arm)
        usual = goal["joint_constraints"]["$pose"]["ready"][0]
        goal["joint_constraints"]["$pose"] = {
            name: [usual | {"joint_name": joint, "position": at} for joint, at in pose.items()]
            for name, pose in poses.items()
        }
        entry["arguments"]["pose"]["enum"] = list(poses)
        first = next(iter(poses))
        entry["examples"] = [
            {"instruction": f"put the {self._words(arm)} in {first}", "arguments": {"pose": first}}
        ]
        if len(self.arms) > 1:
            entry["name"] = name_from(f"move_{arm.name}_to")
        yield "MoveIt, with the named poses of the SRDF.", entry

    def _hand(self, arm: Group) -> Entry:
        entry, goal = self._planned("move_hand_to", arm)
        for (constraint,) in goal.values():
            constraint |= {"header": {"frame_id": arm.root}, "link_name": arm.tip}
        reach_m = math.ceil(arm.reach_m * 100) / 100
        for axis in "xyz":
            entry["arguments"][axis] |= {"minimum": -reach_m, "maximum": reach_m}
        del entry["examples"]  # their coordinates may be out of reach
        return entry | {"name": self.hand_name(arm), "needs_approval": True}

    def _planned(self, name: str, arm: Group) -> tuple[Entry, Entry]:
        """The entry, and the constraints of its goal."""
        entry = copy.deepcopy(self._shipped[name])
        entry["description"] = entry["description"].replace("the arm", f"the {self._words(arm)}")
        entry["action"]["name"] = self._move_group
        request = entry["action"]["message"]["request"]
        request["group_name"] = arm.name
        return self._moving(entry, ARM), request["goal_constraints"][0]

    def _words(self, arm: Group) -> str:
        return "arm" if len(self.arms) == 1 else arm.name.replace("_", " ")

    def _joints(self, action: str, part: str) -> Commented:
        joints, own_name = self._controllers[action], _part_of(action)
        arguments = {name_from(joint): {"type": "number"} | self._limits(joint) for joint in joints}
        point = {"positions": [f"${name}" for name in arguments], "time_from_start": "$seconds"}
        entry = copy.deepcopy(self._shipped["move_joints"])
        entry |= {
            "name": name_from(f"move_{own_name}"),
            "description": f"Move the {own_name}'s joints to these radians or metres.",
            "arguments": arguments | {"seconds": entry["arguments"]["seconds"]},
        }
        entry["action"] |= {
            "name": action,
            "message": {"trajectory": {"joint_names": joints, "points": [point]}},
        }
        if part != ARM or not self.arms:
            self._add_part(part, [action], action)
        return (
            "ros2_control. It avoids no collision. Check each joint's minimum and maximum "
            "before you remove needs_approval.",
            self._moving(entry, part),
        )

    def _gripper(self, action: str, kind: str) -> Iterator[Commented]:
        part, joint = _part_of(action), next(iter(self._graph.joints.get(action, ())), "")
        if joint:
            self._add_part(part, [action], action)
        effort = self._robot.joints[joint].effort if joint in self._robot.joints else 0
        opened = self._robot.position(joint, "open", "opened")
        closed = self._robot.position(joint, "close", "closed")
        if part not in self._parts or None in (opened, closed) or opened == closed:
            yield self._unknown_gripper(action, kind, joint)
            return
        several = sum(one in GRIPPER_ACTIONS for one in self._graph.actions.values()) > 1
        for name in ("open_gripper", "close_gripper", "grasp"):
            entry = copy.deepcopy(self._shipped[name])
            command = _command(kind, joint, opened if name == "open_gripper" else closed, effort)
            entry["action"] |= {"name": action, "type": kind, "message": command}
            entry["action"]["grip"] |= {"joint": joint, "open": opened, "closed": closed}
            entry |= {"moves": part, "resources": [ARM if self.arms else part]}
            if several:
                entry["name"] = name_from(f"{name}_{part}")
                entry["description"] += f" The gripper is {part}."
                entry.pop("examples", None)
            yield "ros2_control, with the gripper's named poses of the SRDF.", entry

    def _unknown_gripper(self, action: str, kind: str, joint: str) -> Commented:
        part, command = _part_of(action), _command(kind, joint, "$position", "$max_effort")
        arguments = {"position": {"type": "number"} | self._limits(joint)}
        if "max_effort" in command["command"]:
            arguments["max_effort"] = {"type": "number", "minimum": 0}
        entry = {
            "name": name_from(f"move_{part}"),
            "description": "Open or close the gripper.",
            "arguments": arguments,
            "action": {"name": action, "type": kind, "message": command},
            "resources": [part],
            "needs_approval": True,
        }
        return (
            "ros2_control. Set the limits of your gripper before you remove needs_approval. "
            "No SRDF says which position is open. To learn whether it holds something, add to "
            f"the action `grip: {{joint: {joint or 'NAME'}, open: NUMBER, closed: NUMBER}}`.",
            self._moving(entry, part),
        )

    def _limits(self, joint: str) -> Entry:
        return self._robot.joints[joint].limits if joint in self._robot.joints else {}

    def _add_part(self, name: str, controllers: list[str], action: str) -> None:
        if "joint_states" in self._graph.published:
            empty = {"joint_states": "joint_states", "joints": [], "actions": {}}
            part = self._parts.setdefault(name, empty)
            joints = [joint for one in controllers for joint in self._graph.joints[one]]
            part["joints"] = list(dict.fromkeys(part["joints"] + joints))
            part["actions"][action] = [one for one in controllers if one != action]

    def _moving(self, entry: Entry, part: str) -> Entry:
        entry.pop("moves", None)
        return entry | ({"moves": part} if part in self._parts else {"resources": [part]})


def _part_of(action: str) -> str:
    return name_from(action.rpartition("/")[0] or action).removesuffix("_controller")


def _command(kind: str, joint: str, position: object, effort: object) -> Entry:
    if "Parallel" in kind:  # its controller has a limit of its own for the effort
        return {"command": {"name": [joint] if joint else [], "position": [position]}}
    return {"command": {"position": position, "max_effort": effort}}
