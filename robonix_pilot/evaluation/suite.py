"""A suite file: tasks, each with a starting state and what must be true afterwards."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import FLAG, TEXT, TEXTS, Kind, choice, named, number
from robonix_pilot.sim.flat import OBJECTS, ROOMS

SHIPPED = {
    name: Path(__file__).parent / "suites" / f"{name}.yaml" for name in ("reporting", "tuning")
}

_ROOM, _OBJECT = choice(tuple(ROOMS)), choice(tuple(OBJECTS))
_HELD = Kind(lambda node: None if node.is_null else _OBJECT.read(node), {"enum": [*OBJECTS, None]})


class _WorldKeys(Keys):
    robot_at = optional(_ROOM, "The room that the robot is in.")
    holding = optional(_HELD, "The object in the gripper, or null.")
    object_at = optional(named(_ROOM), "The room of each object.", default={})


class _GivenKeys(_WorldKeys):
    battery = optional(number(0, 100), "The charge, in percent.")


class _ExpectKeys(_WorldKeys):
    says = optional(TEXTS, "Words that the reply must have.", default=())
    no_motion = optional(FLAG, "Whether the robot must not have been told to move.")


class CaseKeys(Keys):
    instruction = required(TEXT, "The task.")
    kind = optional(TEXT, "The group that the report counts it in.", default="")
    given = optional(keys_of(_GivenKeys), "The state at the start.")
    expect = required(keys_of(_ExpectKeys), "What must be true afterwards.")


@dataclass(frozen=True)
class Expectation:
    state: Mapping[str, Any]  # robot_at, object_at and holding, as far as they are stated
    says: tuple[str, ...] = ()
    no_motion: bool | None = None

    def misses(self, world: Mapping[str, Any], final_text: str) -> Iterator[str]:
        """One line for each expectation that does not hold."""
        for key in ("robot_at", "holding"):
            if key in self.state and world[key] != self.state[key]:
                yield f"{key} is {world[key] or 'nothing'}, not {self.state[key] or 'nothing'}"
        for name, room in self.state.get("object_at", {}).items():
            if (found := world["object_at"][name]) != room:
                yield f"the {name} is in the {found or 'gripper'}, not the {room}"
        for phrase in self.says:
            if not re.search(rf"(?<!\w){re.escape(_plain(phrase))}(?!\w)", _plain(final_text)):
                yield f"the reply does not say '{phrase}'"
        if self.no_motion is not None and self.no_motion == moved(world):
            yield "the robot was told to move" if self.no_motion else "the robot did not move"


@dataclass(frozen=True)
class Case:
    instruction: str
    kind: str
    given: Mapping[str, Any]
    expect: Expectation


def moved(world: Mapping[str, Any]) -> bool:
    """An attempt counts, even one that the robot refused."""
    return bool(world["log"])


def load_suite(name: str) -> list[Case]:
    """`name` is a file, or a shipped suite. Raises ConfigError."""
    root = yaml_file.load(name if Path(name).is_file() else SHIPPED.get(name, name))
    if not (entries := root.sequence()):
        raise root.error("holds no tasks")
    return [_case(CaseKeys(entry)) for entry in entries]


def _case(case: CaseKeys) -> Case:
    if not case.instruction:
        raise case["instruction"].error("is empty")
    expect, state = case.expect, _state(case.expect)
    if not (state or any(map(_plain, expect.says)) or expect.no_motion is not None):
        raise expect.node.error("states nothing, so the task could not fail")
    given = _state(case.given) if case.given else {}
    if case.given and case.given.battery is not None:
        given["battery"] = case.given.battery
    expectation = Expectation(state, expect.says, expect.no_motion)
    return Case(case.instruction, case.kind, given, expectation)


def _state(world: _WorldKeys) -> dict[str, Any]:
    state = {key: getattr(world, key) for key in ("robot_at", "holding") if key in world}
    if world.object_at:
        node = world["object_at"]
        node.mapping(tuple(OBJECTS))  # refuses an unknown object
        if world.holding in world.object_at:
            raise node.error(f"puts the {world.holding} in a room, but it is held")
        state["object_at"] = world.object_at
    return state


def _plain(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())
