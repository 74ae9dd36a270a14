"""What a draft needs of a robot's URDF and SRDF."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring


@dataclass(frozen=True)
class Joint:
    name: str
    parent: str  # links
    child: str
    is_driven: bool  # it is neither fixed nor the mimic of another
    limits: dict[str, float]  # `minimum` and `maximum`, if it has them
    effort: float
    reach_m: float  # the most that it adds to the distance from its parent


@dataclass(frozen=True)
class Group:
    """A planning group of MoveIt."""

    name: str
    joints: list[str]
    root: str  # the links at the two ends of its chain
    tip: str
    reach_m: float


class Description:
    """Either text may be empty. One that cannot be read counts as empty: see `problems`."""

    def __init__(self, urdf: str, srdf: str) -> None:
        self.problems: list[str] = []
        self.joints: dict[str, Joint] = {}
        self.poses: dict[str, dict[str, dict[str, float]]] = {}  # by group, name and joint
        self.arms: list[Group] = []
        try:
            joints = map(_joint, fromstring(urdf.strip() or "<robot/>").findall("joint"))
            self.joints = {joint.name: joint for joint in joints}
        except (ParseError, ValueError) as error:
            self.problems.append(f"robot_description cannot be read: {error}.")
        try:
            robot = fromstring(srdf.strip() or "<robot/>")
            self.poses, self.arms = _poses(robot), list(self._arms(robot))
        except (ParseError, ValueError) as error:
            self.problems.append(f"robot_description_semantic cannot be read: {error}.")

    def position(self, joint: str, *names: str) -> float | None:
        """In the first named pose whose name, or its last word, is one of these."""
        for poses in self.poses.values():
            for name, joints in poses.items():
                if joint in joints and name.lower().rpartition("_")[2] in names:
                    return joints[joint]
        return None

    def _arms(self, robot: Element) -> Iterator[Group]:
        """Not the grippers, and not the groups that only join others."""
        hands = {hand.get("group") for hand in robot.findall("end_effector")}
        for group in robot.findall("group"):
            members = self._members(group)
            driven = [joint.name for joint in members if joint.is_driven]
            if driven and group.get("name") not in hands and group.find("group") is None:
                way = max((self._way_to(joint.child) for joint in members), key=len)
                reach_m = sum(joint.reach_m for joint in way)
                yield Group(group.get("name", ""), driven, way[0].parent, way[-1].child, reach_m)

    def _members(self, group: Element) -> list[Joint]:
        names = {joint.get("name") for joint in group.findall("joint")}
        links = {link.get("name") for link in group.findall("link")}
        for chain in group.findall("chain"):
            base, tip = (self._way_to(chain.get(end, "")) for end in ("base_link", "tip_link"))
            names |= {joint.name for joint in tip[len(base) :]}
        return [one for one in self.joints.values() if one.name in names or one.child in links]

    def _way_to(self, link: str) -> list[Joint]:
        """From the root."""
        above, way = {joint.child: joint for joint in self.joints.values()}, list[Joint]()
        while joint := above.pop(link, None):
            way.insert(0, joint)
            link = joint.parent
        return way


def _joint(joint: Element) -> Joint:
    def of(tag: str, attribute: str, default: str = "") -> str:
        return next((one.get(attribute, default) for one in joint.findall(tag)), default)

    kind = joint.get("type")
    lower, upper, effort = (_number(of("limit", key, "0")) for key in ("lower", "upper", "effort"))
    limits = {"minimum": lower, "maximum": upper} if kind != "continuous" and lower < upper else {}
    reach_m = math.hypot(*map(_number, of("origin", "xyz").split()))
    reach_m += max(abs(lower), abs(upper)) if kind == "prismatic" else 0
    is_driven = kind != "fixed" and joint.find("mimic") is None
    links = of("parent", "link"), of("child", "link")
    return Joint(joint.get("name", ""), *links, is_driven, limits, effort, reach_m)


def _poses(robot: Element) -> dict[str, dict[str, dict[str, float]]]:
    poses: dict[str, dict[str, dict[str, float]]] = {}
    for state in robot.findall("group_state"):
        values = {one.get("name", ""): one.get("value", "").split() for one in state.iter("joint")}
        # A planar or floating joint has several values.
        pose = {name: _number(value[0]) for name, value in values.items() if len(value) == 1}
        poses.setdefault(state.get("group", ""), {})[state.get("name", "")] = pose
    return poses


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return number
