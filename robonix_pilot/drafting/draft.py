"""Turns a robot's graph into a commented capabilities file."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from robonix_pilot.drafting.arms import ArmDraft
from robonix_pilot.drafting.entries import Commented, Entry, name_from, shipped_entries
from robonix_pilot.drafting.fields import describe_type
from robonix_pilot.drafting.left_out import left_out
from robonix_pilot.drafting.survey import MOVE_GROUP, GraphTypes

_HEADER = """\
# Drafted by `robonix-pilot init`. Read it before you use it: the model may call all of this.
# Remove what it should not have. Each key is explained in the manual, under "Capabilities".
"""
_UNKNOWN = (
    "What this does is not known, so each call waits for your approval. Describe it. Then remove "
    "needs_approval, or put `read_only: true` in its place if it changes nothing."
)
_NAVIGATE = "nav2_msgs/action/NavigateToPose"
_PICTURES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_BATTERY = "sensor_msgs/msg/BatteryState"
_SENSORS = {
    f"sensor_msgs/msg/{kind}": f"Tell {what}"
    for kind, what in {
        "JointState": "the joints' positions",
        "NavSatFix": "the position from satellites",
        "Range": "the measured distance",
        "RelativeHumidity": "the humidity",
        "Temperature": "the temperature",
    }.items()
}
# Topics of any other package are the robot's own, and likely to hold its state.
_COMMON_PACKAGES = (
    *("action_msgs/", "bond/", "control_msgs/", "diagnostic_msgs/", "geometry_msgs/"),
    *("lifecycle_msgs/", "map_msgs/", "moveit_msgs/", "nav_msgs/", "nav2_msgs/", "octomap_msgs/"),
    *("rcl_interfaces/", "rosgraph_msgs/", "sensor_msgs/", "shape_msgs/", "statistics_msgs/"),
    *("stereo_msgs/", "tf2_msgs/", "theora_image_transport/", "trajectory_msgs/"),
    "visualization_msgs/",
)
_MOST_STATE_TOPICS = 20  # each one costs a subscription, and room in the prompt
_SERVED_BY = {"action": "actions", "service": "services", "publish": "subscribed"}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def draft(graph: GraphTypes, config: Path) -> str:
    """Empty if there is nothing to offer. `config` is the folder of the shipped files."""
    parts: Entry = {}
    arms = ArmDraft(graph, config / "moveit", parts)
    found = [*_nav2(graph, config / "nav2", parts), *arms.entries(), *_sensors(graph)]
    found += [*_seeing(graph, config, found, arms), *_state_topics(graph), *_unknown(graph, found)]
    if not found:
        return ""
    lines, taken = [_HEADER, *map(_comment, arms.problems)], set[str]()
    if cameras := [
        n
        for n, kind in sorted(graph.published.items())
        if kind in _PICTURES and n not in graph.plumbing
    ]:
        lines.append(
            _comment(
                "Cameras are a setting of the pilot, as in "
                f"`--camera-topics {_colour(graph) or cameras[0]}`. Found: {', '.join(cameras)}."
            )
        )
    if others := [n for n, kind in graph.actions.items() if kind == _NAVIGATE and "/" in n]:
        lines.append(
            _comment(
                "Nav2 runs in a namespace. To draft for it, add: "
                f"--ros-args -r __ns:=/{others[0].rpartition('/')[0]}"
            )
        )
    if parts:
        lines += [
            _comment("A stop is confirmed only once these stand still.")
            + _dump({"moving_parts": parts})
        ]
    lines.append("capabilities:")
    for comment, entry in found:
        name = entry["name"] if entry["name"] not in taken else f"{entry['name']:.42}_{len(taken)}"
        taken.add(name)
        comments = _comment(comment) + "".join(map(_field_comment, _fields(entry)))
        lines.append(textwrap.indent(comments + _dump([entry | {"name": name}]), "  "))
    if omitted := left_out(graph, [entry for _, entry in found], parts):
        lines.append("".join(f"# {line}\n" for line in omitted))
    return "\n".join(lines)


def _nav2(graph: GraphTypes, folder: Path, parts: Entry) -> Iterator[Commented]:
    """The entries of the shipped file whose servers are there."""
    if graph.actions.get("navigate_to_pose") != _NAVIGATE:
        return
    shipped = yaml.safe_load((folder / "capabilities.yaml").read_text())
    parts |= shipped["moving_parts"]
    for entry in shipped["capabilities"]:
        served = [
            entry[key]["name"] in getattr(graph, listed)
            for key, listed in _SERVED_BY.items()
            if key in entry
        ]
        if all(served) and "read" not in entry:
            takes_places = "type: place" in _dump(entry.get("arguments", {}))
            entry.pop("optional", None)
            yield (
                "Nav2."
                + " It is offered once there is a place: see remember_place." * takes_places,
                entry,
            )


def _sensors(graph: GraphTypes) -> Iterator[Commented]:
    for topic, kind in sorted(graph.published.items()):
        if kind == _BATTERY:
            result = {"percent": "$percentage|percent", "volts": "$voltage"}
            yield (
                "",
                {
                    "name": "battery",
                    "description": "Tell the battery's charge.",
                    "read": {"name": topic, "type": kind, "result": result},
                },
            )
        elif kind in _SENSORS:
            yield (
                "",
                {
                    "name": name_from(f"read_{topic}"),
                    "description": f"{_SENSORS[kind]} ({topic}).",
                    "read": {"name": topic, "type": kind},
                },
            )


def _colour(graph: GraphTypes) -> str:
    pictures = sorted((n for n, kind in graph.published.items() if kind in _PICTURES), key=len)
    return next(
        (n for n in pictures if "depth" not in n.lower() and _info(n) in graph.published), ""
    )


def _info(topic: str) -> str:
    return re.sub(r"[^/]+(/compressed\w*)?$", "camera_info", topic, count=1)


def _seeing(
    graph: GraphTypes, config: Path, found: list[Commented], arms: ArmDraft
) -> Iterator[Commented]:
    if not (image := _colour(graph)) or "tf" not in graph.published:
        return
    locate, recall, approach = shipped_entries(config / "nav2" / "seeing.yaml").values()
    locate["locate"] = {"image": image, "camera_info": _info(image)}
    depths = [
        n for n, kind in graph.published.items() if kind in _PICTURES and "depth" in n.lower()
    ]
    if depth := min(depths, key=lambda name: ("aligned" not in name, len(name)), default=""):
        locate["locate"]["depth"] = depth
        if _info(depth) != _info(image) and _info(depth) in graph.published:
            locate["locate"]["depth_info"] = _info(depth)
    if arms.arms and "map" not in graph.published:
        locate["locate"]["frame"] = arms.arms[0].root
    yield "To find things by their names, install the extra `detector`.", locate
    yield "", recall
    if "map" in graph.published and any(entry["name"] == "go_to_pose" for _, entry in found):
        yield "", approach
    for arm in arms.arms if depth else ():  # with no depth, a thing is taken to be on the floor
        reach = shipped_entries(config / "moveit" / "seeing.yaml")["reach_for"]
        reach["reach"] |= {"move": arms.hand_name(arm), "frame": arm.root}
        if len(arms.arms) > 1:
            reach["name"] = name_from(f"reach_with_{arm.name}")
            del reach["examples"]
        yield f"The link {arm.tip} ends above_m above the thing. Allow for the fingers.", reach


def _state_topics(graph: GraphTypes) -> Iterator[Commented]:
    topics = [
        (topic, kind)
        for topic, kind in sorted(graph.published.items())
        if not kind.startswith(_COMMON_PACKAGES)
        and topic not in graph.plumbing
        and "/_" not in f"/{topic}"
        and not topic.endswith(("robot_description", "robot_description_semantic"))
    ]
    for topic, kind in topics[:_MOST_STATE_TOPICS]:
        words = dict.fromkeys(re.split("[/_]", topic))  # robot/robot_state is the robot's state
        yield (
            "Describe what this tells.",
            {
                "name": name_from("_".join(["read", *words])),
                "description": f"Tell the latest message of the robot's topic {topic}.",
                "read": {"name": topic, "type": kind},
                "optional": True,
            },
        )


def _fields(entry: Entry) -> list[str]:
    """What `message`, `result` and `succeeded_if` can name."""
    drivers = [entry[key] for key in ("action", "service", "publish", "read") if key in entry]
    known = (MOVE_GROUP,)  # its fields would fill pages
    return [
        line for one in drivers if one["type"] not in known for line in describe_type(one["type"])
    ]


def _field_comment(line: str) -> str:
    lines = textwrap.wrap(line, 94, subsequent_indent="  ", break_on_hyphens=False)
    return "".join(f"# {one}\n" for one in lines)


def _unknown(graph: GraphTypes, found: list[Commented]) -> Iterator[Commented]:
    for key in ("action", "service"):
        known = {entry[key]["name"] for _, entry in found if key in entry} | graph.plumbing
        for name, kind in sorted(getattr(graph, _SERVED_BY[key]).items()):
            if name not in known:
                yield (
                    _UNKNOWN,
                    {
                        "name": name_from(name),
                        "description": f"Call the robot's {key} {name}.",
                        key: {"name": name, "type": kind},
                        "needs_approval": True,
                        "optional": True,
                    },
                )


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 94, break_on_hyphens=False))


def _dump(value: Any) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=94))
