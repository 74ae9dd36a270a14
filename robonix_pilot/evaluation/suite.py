"""A suite file: tasks, each with a starting state and what must be true afterwards."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robonix_pilot.settings import yaml_file
from robonix_pilot.sim.flat import OBJECTS, ROOMS

SHIPPED = {
    name: Path(__file__).parent / "suites" / f"{name}.yaml" for name in ("reporting", "tuning")
}

_WORLD_KEYS = ("robot_at", "object_at", "holding")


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
    return [_case(entry) for entry in entries]


def _case(entry: yaml_file.Node) -> Case:
    fields = entry.mapping(("instruction", "kind", "given", "expect"), ("instruction", "expect"))
    if not (instruction := fields["instruction"].text().strip()):
        raise fields["instruction"].error("is empty")
    given = fields["given"].mapping((*_WORLD_KEYS, "battery")) if "given" in fields else {}
    expect = fields["expect"].mapping((*_WORLD_KEYS, "says", "no_motion"))
    says = expect["says"].texts() if "says" in expect else ()
    no_motion = expect["no_motion"].flag() if "no_motion" in expect else None
    state = _state(expect)
    if not (state or any(map(_plain, says)) or no_motion is not None):
        raise fields["expect"].error("states nothing, so the task could not fail")
    kind = fields["kind"].text() if "kind" in fields else ""
    return Case(instruction, kind, _state(given), Expectation(state, says, no_motion))


def _state(fields: Mapping[str, yaml_file.Node]) -> dict[str, Any]:
    state: dict[str, Any] = {}
    if node := fields.get("robot_at"):
        state["robot_at"] = node.choice(tuple(ROOMS))
    if node := fields.get("holding"):
        state["holding"] = None if node.is_null else node.choice(tuple(OBJECTS))
    if (node := fields.get("object_at")) and (places := node.mapping(tuple(OBJECTS))):
        state["object_at"] = {name: room.choice(tuple(ROOMS)) for name, room in places.items()}
        if state.get("holding") in places:
            raise node.error(f"puts the {state['holding']} in a room, but it is held")
    if node := fields.get("battery"):
        state["battery"] = node.number(0, 100)
    return state


def _plain(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())
