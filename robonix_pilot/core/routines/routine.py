"""A named program or task, and what starts it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from robonix_pilot.core.capability import LOCAL_PROVIDER, Capability, JsonObject, Traits
from robonix_pilot.core.state.conditions import Condition

PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Trigger:
    """It has exactly one of `next_after`, `every_s` and `when`.

    Two are equal if they are written alike, so a reload can tell that one has not changed.
    """

    text: str  # for people, such as "every 60 s"
    # In seconds since the epoch, both ways.
    next_after: Callable[[float], float] | None = field(default=None, compare=False)
    every_s: float = 0.0
    when: Condition | None = field(default=None, compare=False)
    when_busy: str = "skip"  # or "wait", or "replace"
    rearm_s: float = 10.0  # for how long `when` must be false before it can fire again
    timezone: str = ""  # of `next_after`, as the file names it


@dataclass(frozen=True)
class Routine:
    """It has a program, a task or a goal."""

    name: str
    description: str
    program: str = ""
    task: str = ""
    schema: JsonObject = field(default_factory=lambda: {"type": "object", "properties": {}})
    trigger: Trigger | None = None
    expect: Condition | None = None
    goal: str = ""
    priority: int = 0  # of the tasks that its trigger starts
    helpers: str = ""  # the functions of its file that its program uses

    @cached_property
    def capability(self) -> Capability:
        schema = {**self.schema, "additionalProperties": False}
        traits = Traits(background=bool(self.program or self.goal))
        return Capability(LOCAL_PROVIDER, self.name, self.description, schema, traits)

    def with_defaults(self, arguments: JsonObject) -> dict[str, Any]:
        declared = self.schema["properties"].items()
        return {name: arguments.get(name, schema.get("default")) for name, schema in declared}

    def instruction(self, arguments: JsonObject) -> str:
        return PLACEHOLDER.sub(lambda found: str(arguments.get(found[1], found[0])), self.task)

    def goal_for(self, arguments: JsonObject, write_name: Callable[[str], str]) -> str:
        return PLACEHOLDER.sub(lambda found: write_name(str(arguments[found[1]])), self.goal)
