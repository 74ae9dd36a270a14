"""What RViz shows of a pilot: its state over the robot, the named places and the task's goals."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.policy.rules import ConditionScope
from robonix_pilot.core.status import PilotStatus
from robonix_pilot.core.tasks import ErrorCode, State, Wait

MAP_FRAME = "map"  # of goals that are given as coordinates
LINE_CHARS = 48

Colour = tuple[float, float, float]
GREY: Colour = (0.55, 0.58, 0.62)
BLUE: Colour = (0.15, 0.45, 0.95)
AMBER: Colour = (0.95, 0.6, 0.05)
GREEN: Colour = (0.1, 0.65, 0.3)
RED: Colour = (0.9, 0.15, 0.15)
VIOLET: Colour = (0.55, 0.4, 0.85)

_STATES = {
    State.ACTIVE: BLUE,
    State.WAITING_INPUT: AMBER,
    State.STOPPING: AMBER,
    State.COMPLETED: GREEN,
    State.FAILED: RED,
    State.STOP_UNCONFIRMED: RED,
}
_OUTCOMES = {
    CallState.WAITING: AMBER,
    CallState.RUNNING: BLUE,
    CallState.PENDING: BLUE,
    CallState.SUCCEEDED: GREEN,
    CallState.FAILED: RED,
    CallState.REJECTED: RED,
    CallState.UNKNOWN: RED,
}
_WAITS = {Wait.APPROVAL: "NEEDS APPROVAL", Wait.ANSWER: "NEEDS AN ANSWER"}


@dataclass(frozen=True)
class Spot:
    frame: str
    x: float = 0.0
    y: float = 0.0
    yaw: float | None = None


def read_places(text: str) -> dict[str, Spot]:
    """The places that the executor publishes. Raises ValueError."""
    try:
        return {
            name: Spot(str(place["frame"]), *(_number(place[key]) for key in ("x", "y", "yaw")))
            for name, place in json.loads(text).items()
        }
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"each place needs frame, x, y and yaw ({error!r})") from None


def read_sightings(text: str) -> list[tuple[str, Spot]]:
    """The sightings that the executor publishes. Raises ValueError."""
    try:
        return [
            (str(one["what"]), Spot(str(one["frame"]), _number(one["x"]), _number(one["y"])))
            for one in json.loads(text)
        ]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"each sighting needs what, frame, x and y ({error!r})") from None


def surroundings(world: ConditionScope, sightings: Sequence[tuple[str, Spot]]) -> Iterator[Marker]:
    for index, (name, corners) in enumerate(world.zones.items()):
        border = _shape(
            "zones", 2 * index, Marker.LINE_STRIP, Spot(world.frame), 0.03, (0.06, 0.0, 0.0), RED
        )
        border.points = [Point(x=float(x), y=float(y)) for x, y in (*corners, corners[0])]
        yield border
        x, y = (sum(axis) / len(corners) for axis in zip(*corners, strict=True))
        yield _label("zones", 2 * index + 1, _line(name), Spot(world.frame, x, y), 0.3, RED)
    for index, (what, spot) in enumerate(sightings):
        yield _shape("sightings", 2 * index, Marker.SPHERE, spot, 0.1, (0.2, 0.2, 0.2), AMBER)
        yield _label("sightings", 2 * index + 1, _line(what), spot, 0.4, AMBER)


def scene(status: PilotStatus, places: Mapping[str, Spot], robot_frame: str) -> Iterator[Marker]:
    yield _state(status, robot_frame)
    for index, (name, spot) in enumerate(places.items()):
        yield _shape("places", 2 * index, Marker.CYLINDER, spot, 0.01, (0.6, 0.6, 0.02), VIOLET)
        yield _label("places", 2 * index + 1, _line(name), spot, 0.4, VIOLET)

    visits: dict[Spot, int] = {}
    for index, record in enumerate(status.front.calls):
        if goal := _goal(record, places):
            colour = _OUTCOMES.get(record.state, GREY)
            earlier = visits[goal] = visits.get(goal, -1) + 1
            z = 0.1 + 0.1 * earlier  # a second try lies on top of the first
            if goal.yaw is None:
                yield _shape("goals", 2 * index, Marker.SPHERE, goal, z, (0.3, 0.3, 0.3), colour)
            else:
                yield _shape("goals", 2 * index, Marker.ARROW, goal, z, (0.7, 0.14, 0.14), colour)
            state = CallState.RUNNING if record.state is CallState.PENDING else record.state
            words = f"{index + 1}. {state.value.replace('_', ' ')}"
            yield _label("goals", 2 * index + 1, words, goal, 0.75 + 0.3 * earlier, colour)


def _state(status: PilotStatus, robot_frame: str) -> Marker:
    front, state = status.front, status.state
    if state is State.COMPLETED and front.error is not ErrorCode.NONE:
        state = State.FAILED
    title, step = state.name.replace("_", " "), front.step
    if status.unconfirmed:
        step = str(status.unconfirmed[0].call)
    elif state is State.WAITING_INPUT and front.waiting_call:
        title, step = _WAITS.get(front.waiting_for, title), str(front.waiting_call.call)
    words = f"{title}\n{_line(step)}".strip()
    marker = _label("state", 0, words, Spot(robot_frame), 1.5, _STATES.get(state, GREY))
    marker.frame_locked = True
    return marker


def _goal(record: CallRecord, places: Mapping[str, Spot]) -> Spot | None:
    """The place that an argument names, or else the arguments `x`, `y` and `yaw_deg`."""
    arguments = record.call.arguments
    for value in arguments.values():
        if isinstance(value, str) and value in places:
            return places[value]
    try:
        yaw = math.radians(_number(arguments["yaw_deg"])) if "yaw_deg" in arguments else None
        return Spot(MAP_FRAME, _number(arguments["x"]), _number(arguments["y"]), yaw)
    except (KeyError, ValueError):
        return None


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e9:
        raise ValueError(f"{value!r:.40} is not a coordinate")
    return float(value)


def _line(text: str) -> str:
    line = "".join(char if char.isprintable() else " " for char in text[: LINE_CHARS + 1])
    return line if len(line) <= LINE_CHARS else f"{line[: LINE_CHARS - 3]}..."


def _label(group: str, index: int, text: str, spot: Spot, z: float, colour: Colour) -> Marker:
    # RViz takes a text's x scale as the width of a space.
    marker = _shape(group, index, Marker.TEXT_VIEW_FACING, spot, z, (0.1, 0.0, 0.25), colour)
    marker.text = text
    return marker


def _shape(
    group: str,
    index: int,
    kind: int,
    spot: Spot,
    z: float,
    size: tuple[float, float, float],
    colour: Colour,
) -> Marker:
    """Its stamp stays zero, which tells RViz to use the newest transform, on any clock."""
    marker = Marker(ns=group, id=index, type=kind)
    marker.header.frame_id = spot.frame
    position, orientation, half = marker.pose.position, marker.pose.orientation, (spot.yaw or 0) / 2
    position.x, position.y, position.z = spot.x, spot.y, z
    orientation.z, orientation.w = math.sin(half), math.cos(half)
    marker.scale.x, marker.scale.y, marker.scale.z = size
    marker.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
    return marker
