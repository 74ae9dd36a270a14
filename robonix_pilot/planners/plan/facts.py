"""With a world, plan mode's model writes what shall be true, and no steps.

To the rest of plan mode each fact is a tool, whose arguments are names.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from robonix_pilot.core.builtin_tools import ACHIEVE
from robonix_pilot.core.capability import Example, JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.planner import GoalError
from robonix_pilot.core.state.conditions import Readings
from robonix_pilot.planners.goals.observer import Observer
from robonix_pilot.planners.goals.pddl.formulas import Atom, Literal, all_of
from robonix_pilot.planners.goals.stages import goal_text, in_stages
from robonix_pilot.planners.goals.wording import describe
from robonix_pilot.planners.goals.world import World
from robonix_pilot.planners.plan.steps import PlannedStep

Names = Mapping[str, tuple[str, ...]]  # by type. Any words can name one of a type that is not here.


def names_in(world: World, tools: Sequence[Tool], readings: Readings, before: Names) -> Names:
    """A name that is out of sight for now stays, since a CPU is slow to read a changed prompt."""
    observer = Observer(world, tools)
    objects = observer.unread_scene().objects
    if world.reads <= readings.keys():
        with suppress(GoalError):  # the goal will report it
            objects = observer.scene(readings).objects
    kinds = {one.kind for name in world.meanings for one in world.domain.predicates[name]}
    found = {
        kind: tuple(sorted({*objects.get(kind, ()), *before.get(kind, ())}))
        for kind in sorted(kinds)
        if not observer.is_open(kind)
    }
    return {kind: names for kind, names in found.items() if names}


class FactTools:
    def __init__(self, world: World, names: Names) -> None:
        self.names = names
        self._world = world
        self._literals: dict[str, tuple[str, bool]] = {}  # each tool's predicate, and its sign
        every = {name for known in names.values() for name in known}
        self._plain = Counter(name.replace("_", " ") for name in every)
        self.tools = list(self._tools())

    def __contains__(self, tool: str) -> bool:
        return tool in self._literals

    def kinds(self, tool: str) -> list[str]:
        """The type of each parameter."""
        return [one.kind for one in self._world.domain.predicates[self._literals[tool][0]]]

    def spoken(self, name: str) -> str:
        """With spaces, as a person says it, unless another name would then look the same."""
        plain = name.replace("_", " ")
        return name if self._plain[plain] > 1 else plain

    def replaced(self, tools: Sequence[Tool]) -> set[str]:
        """The capabilities that a goal can stand for, and those that are only there to be read."""
        world, signs = self._world, set(self._literals.values())
        for name in world.meanings.keys() & world.domain.derived.keys():
            signs |= {(one, True) for one in world.domain.used_by(world.domain.derived[name].body)}
        found = [
            world.calls[name].tool_among(tools)
            for name, action in world.domain.actions.items()
            if any(
                (atom.predicate, holds) in signs
                for holds in (True, False)
                for atom in action.changes(holds=holds)
            )
        ]
        sources = {source.match for source in world.state.values()}
        for tool in tools:
            if not tool.examples and sources & {tool.name, tool.contract_id.rpartition("/")[2]}:
                found.append(tool)
        return {tool.name for tool in found if tool}

    def as_goals(self, steps: Sequence[PlannedStep]) -> list[PlannedStep]:
        """Each run of facts becomes calls of `achieve`. The other steps stay as they are."""
        made: list[PlannedStep] = []
        for are_facts, run in itertools.groupby(steps, lambda step: step.tool in self):
            if not are_facts:
                made += run
                continue
            wishes = [wish for step in run for wish in self._wishes(step)]
            for stage in in_stages(wishes, self._world.domain):
                words = describe(all_of(stage), self._world).rstrip(".")
                goal = {"goal": goal_text(stage)}
                made.append(
                    PlannedStep(
                        ACHIEVE.contract_id, goal, steps[0].clause, may_repair=False, words=words
                    )
                )
        return made

    def _wishes(self, step: PlannedStep) -> Iterator[Literal]:
        predicate, holds = self._literals[step.tool]
        given = [step.arguments[one.name] for one in self._world.domain.predicates[predicate]]
        for terms in itertools.product(*(v if isinstance(v, list) else [v] for v in given)):
            yield Literal(Atom(predicate, terms), holds)

    def _tools(self) -> Iterator[Tool]:
        for name, meaning in self._world.meanings.items():
            schema = self._schema(name)
            examples = tuple(
                Example(one.instruction, _as_written(one.arguments, schema))
                for one in meaning.examples
            )
            self._literals[name] = name, True
            yield Tool(name, meaning.description, schema, examples)
            if action := self._undoing(name):
                # A model would rather write "open" than "not closed".
                taken = {*self._world.meanings, *self._literals}
                opposite = f"not_{name}" if action in taken else action
                self._literals[opposite] = name, False
                yield Tool(opposite, f"The opposite of {name}.", schema)

    def _undoing(self, predicate: str) -> str:
        """An action that makes it false and nothing true, as one that opens a door. Or empty."""
        undoing = (
            name
            for name, action in self._world.domain.actions.items()
            if not action.changes(holds=True)
            and any(atom.predicate == predicate for atom in action.changes(holds=False))
        )
        return next(undoing, "")

    def _schema(self, predicate: str) -> JsonObject:
        """Things often share a place, so the first of several parameters takes a list."""
        parameters = self._world.domain.predicates[predicate]
        properties: dict[str, Any] = {}
        for one in parameters:
            listed = {"enum": list(self.names[one.kind])} if one.kind in self.names else {}
            value = {"type": "string", **listed}
            is_list = len(parameters) > 1 and not properties
            properties[one.name] = {"type": "array", "items": value} if is_list else value
        return {"type": "object", "properties": properties, "required": list(properties)}


def _as_written(arguments: JsonObject, schema: JsonObject) -> JsonObject:
    return {
        name: [arguments[name]] if inner["type"] == "array" else arguments[name]
        for name, inner in schema["properties"].items()
    }
