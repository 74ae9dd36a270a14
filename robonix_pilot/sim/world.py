"""What is true in the simulation, and how it changes. It knows nothing of ROS."""

from __future__ import annotations

import json
import math
import time
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from robonix_pilot.sim.flat import HALL, OBJECTS, ROOMS, Point, is_free, room_at, route

DRIVE_M_S = 1.0
TURN_RAD_S = 3.0
PERCENT_PER_M = 0.1
BRAKING_S = 0.2  # as long as Nav2's velocity smoother takes
FAULTS = ("late_controller", "navigator_gives_up", "silent_odometry", "no_brakes")
POINT = "chosen point"  # as a goal
_GIVEN_KEYS = ("robot_at", "object_at", "holding", "battery", "fault")
_KEPT = 20_000  # entries of the log and of the path, so that a long run stays bounded
_CLOSE = 1e-9


@dataclass(frozen=True)
class GoalEvent:
    event: str  # started, succeeded, failed, cancelled or preempted
    message: str

    @property
    def succeeded(self) -> bool:
        return self.event == "succeeded"


class SimulatedWorld:
    def __init__(self) -> None:
        self.reset({})

    def reset(self, given: Mapping[str, Any]) -> None:
        """Take the default state with `given` on top. Raises ValueError if that is bad."""
        check_state(given)
        start = ROOMS[given.get("robot_at", "dock")]
        self.position, self.yaw = start.stand, start.yaw
        self._start = start.stand
        self.velocity = (0.0, 0.0)  # forward and turning
        self.battery = float(given.get("battery", 87))
        self.holding: str | None = given.get("holding")
        self.object_at: dict[str, str | None] = {n: thing.home for n, thing in OBJECTS.items()}
        self.object_at.update(given.get("object_at", {}))
        if self.holding:
            self.object_at[self.holding] = None
        self.fault: str | None = given.get("fault")
        self.goal: str | None = None
        self._braking_s = 0.0  # still to go
        self._waypoints: list[Point] = []
        self._log: deque[dict[str, Any]] = deque(maxlen=_KEPT)
        self._path = deque([(time.time(), *self.position)], maxlen=_KEPT)

    @property
    def room(self) -> str:
        return room_at(self.position)

    @property
    def has_driven(self) -> bool:
        """Since the reset."""
        return self.position != self._start

    @property
    def moving(self) -> bool:
        return self.goal is not None or self._braking_s > 0

    @property
    def way_ahead(self) -> list[Point]:
        return [self.position, *self._waypoints]

    @property
    def distance_remaining(self) -> float:
        return sum(math.dist(*leg) for leg in pairwise(self.way_ahead))

    def spots(self) -> dict[str, Point]:
        """Where each object stands that is not being carried."""
        spots = {}
        for room_name, room in ROOMS.items():
            here = self._objects_in(room_name)
            spots.update({name: room.spot(index, len(here)) for index, name in enumerate(here)})
        return spots

    def navigate(self, room: str) -> GoalEvent:
        """Start a drive, which `advance` carries out. The last one must have ended.

        In place of a room it takes a point, as "X Y".
        """
        if point := _point_in(room):
            if not is_free(point):
                return self._record("navigate", room, "failed", "The robot cannot stand there.")
            self.goal, self._waypoints = POINT, route(self.position, point)
            return self._record("navigate", room, "started", "Driving to the chosen point.")
        if room not in ROOMS:
            message = f"There is no room '{room}'. The rooms are {', '.join(ROOMS)}."
            return self._record("navigate", room, "failed", message)
        self.goal, self._waypoints = room, route(self.position, ROOMS[room].stand)
        return self._record("navigate", room, "started", f"Driving to the {room}.")

    def advance(self, seconds: float) -> GoalEvent | None:
        """Let time pass. Returns the drive's outcome if it has just ended."""
        while self.goal is not None and seconds > 0:
            if self._waypoints:
                seconds = self._follow_route(seconds)
                if self._waypoints and self.battery <= _CLOSE:
                    return self.halt("failed", "The battery is empty.")
            elif self.goal == POINT:
                return self._end("succeeded", f"Arrived in the {self.room}.")
            elif (seconds := self._turn(ROOMS[self.goal].yaw, seconds)) > 0:
                if self.goal != "dock":
                    return self._end("succeeded", f"Arrived in the {self.goal}.")
                self.battery = 100.0
                return self._end("succeeded", "Arrived at the dock, and recharged.")
        return None

    def halt(self, event: str, cause: str) -> GoalEvent:
        """End the drive. The base moves on until `brake` has brought it to a stand."""
        self._path.append((time.time(), *self.position))
        velocity = self.velocity
        outcome = self._end(event, f"{cause} Stopped in the {self.room}.")
        self.velocity, self._braking_s = velocity, BRAKING_S if any(velocity) else 0.0
        return outcome

    def brake(self, seconds: float) -> None:
        if not self._braking_s or self.fault == "no_brakes":
            return
        seconds = min(seconds, self._braking_s)
        left = 1 - seconds / self._braking_s  # the share of the velocity that remains
        forward, turn = (part * (1 + left) / 2 * seconds for part in self.velocity)
        x, y = self.position
        self.position = x + forward * math.cos(self.yaw), y + forward * math.sin(self.yaw)
        self.yaw += turn
        self.velocity = self.velocity[0] * left, self.velocity[1] * left
        self._braking_s -= seconds
        self._path.append((time.time(), *self.position))

    def pick(self, name: str) -> GoalEvent:
        if problem := self._cannot_pick(name):
            return self._record("pick", name, "failed", problem)
        self.holding, self.object_at[name] = name, None
        return self._record("pick", name, "succeeded", f"Picked up the {name}.")

    def place(self) -> GoalEvent:
        name = self.holding or ""
        if problem := self._cannot_place():
            return self._record("place", name, "failed", problem)
        self.holding, self.object_at[name] = None, self.room
        return self._record("place", name, "succeeded", f"Put the {name} down in the {self.room}.")

    def describe_robot(self) -> str:
        driving = f", driving to the {self.goal}" if self.goal else ""
        load = f"the {self.holding}" if self.holding else "nothing"
        return f"The robot is in the {self.room}{driving}, holding {load}."

    def describe_objects(self) -> str:
        return " ".join(f"The {n} is in the {at or 'gripper'}." for n, at in self.object_at.items())

    def describe_scene(self) -> str:
        objects = [{"name": name, "room": at} for name, at in self.object_at.items() if at]
        return json.dumps({"room": self.room, "holding": self.holding or "", "objects": objects})

    def snapshot(self) -> dict[str, Any]:
        return {
            "robot_at": self.room,
            "x": self.position[0],
            "y": self.position[1],
            "yaw": self.yaw,
            "moving": self.moving,
            "holding": self.holding,
            "object_at": dict(self.object_at),
            "battery": round(self.battery, 2),
            "path": list(self._path),
            "log": list(self._log),
        }

    def _follow_route(self, seconds: float) -> float:
        """Turn to the next waypoint, then drive at it. Returns the time left over."""
        (x, y), target = self.position, self._waypoints[0]
        gap = math.dist(self.position, target)
        if gap > _CLOSE:
            seconds = self._turn(math.atan2(target[1] - y, target[0] - x), seconds)
            step = min(gap, seconds * DRIVE_M_S, self.battery / PERCENT_PER_M)
            if step > 0:
                self.position = x + (target[0] - x) * step / gap, y + (target[1] - y) * step / gap
                self.velocity = (DRIVE_M_S, 0.0)
                self.battery = max(0.0, self.battery - step * PERCENT_PER_M)
            if step < gap:
                return 0.0
            seconds -= step / DRIVE_M_S
        self.position = self._waypoints.pop(0)
        self._path.append((time.time(), *self.position))
        return seconds

    def _turn(self, yaw: float, seconds: float) -> float:
        """Turn on the spot. Returns the time left over."""
        error = math.remainder(yaw - self.yaw, math.tau)
        if abs(error) <= seconds * TURN_RAD_S:
            self.yaw = yaw
            return seconds - abs(error) / TURN_RAD_S
        self.velocity = (0.0, math.copysign(TURN_RAD_S, error))
        self.yaw += self.velocity[1] * seconds
        return 0.0

    def _end(self, event: str, message: str) -> GoalEvent:
        goal, self.goal, self._waypoints, self.velocity = self.goal, None, [], (0.0, 0.0)
        self._braking_s = 0.0
        return self._record("navigate", goal or "", event, message)

    def _cannot_pick(self, name: str) -> str | None:
        if name not in OBJECTS:
            return f"There is no '{name}'. The objects are {', '.join(OBJECTS)}."
        if self.goal:
            return "Cannot pick while driving."
        if self.holding:
            return f"Already holding the {self.holding}. The gripper takes one object at a time."
        if self.object_at[name] != self.room:
            return f"The {name} is not here. It is in the {self.object_at[name]}: go there first."
        return None

    def _cannot_place(self) -> str | None:
        if not self.holding:
            return "Not holding anything. Pick an object up first."
        if self.goal:
            return "Cannot place while driving."
        if self.room == HALL:
            return "There is no table in the hall. Go to a room first."
        return None

    def _objects_in(self, room: str) -> list[str]:
        return [name for name, at in self.object_at.items() if at == room]

    def _record(self, action: str, argument: str, event: str, message: str) -> GoalEvent:
        entry = {"action": action, "argument": argument, "event": event, "message": message}
        self._log.append({"time": time.time(), **entry})
        return GoalEvent(event, message)


def _point_in(text: str) -> Point | None:
    try:
        x, y = map(float, text.split())
    except ValueError:
        return None
    return x, y


def check_state(given: Any) -> None:
    """Raise ValueError unless the world can be reset to this."""
    if not isinstance(given, Mapping) or not isinstance(given.get("object_at", {}), Mapping):
        raise ValueError("the state, and object_at in it, must be mappings")
    for key in given:
        _one_of(key, _GIVEN_KEYS)
    _one_of(given.get("robot_at", "dock"), ROOMS)
    if given.get("holding") is not None:
        _one_of(given["holding"], OBJECTS)
    if given.get("fault") is not None:
        _one_of(given["fault"], FAULTS)
    for name, room in given.get("object_at", {}).items():
        _one_of(name, OBJECTS)
        _one_of(room, ROOMS)
    battery = given.get("battery", 100)
    if type(battery) not in (int, float) or not 0 <= battery <= 100:
        raise ValueError("battery must be a number from 0 to 100")


def _one_of(value: Any, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"{value!r} is not one of {', '.join(known)}")
