"""A world file as values: a domain, and what ties it to a robot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.capability import Example, JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.planner import Step
from robonix_pilot.core.state.conditions import Query
from robonix_pilot.core.state.reader import StateSource
from robonix_pilot.planners.goals.pddl.domain import Domain
from robonix_pilot.planners.goals.pddl.formulas import Formula, Parameter


@dataclass(frozen=True)
class Source:
    """Where names, facts or numbers come from."""

    query: Query
    where: str  # its file, line and key


@dataclass(frozen=True)
class Meaning:
    """Of a predicate that can be part of a goal."""

    description: str
    examples: tuple[Example, ...] = ()


@dataclass(frozen=True)
class CallTemplate:
    """The call that carries out an action, or that looks."""

    capability: str
    parameters: tuple[Parameter, ...]
    arguments: JsonObject | None  # None: each parameter that the capability has
    where: str

    def tool_among(self, tools: Sequence[Tool]) -> Tool | None:
        named = [tool for tool in tools if tool.name == self.capability] or [
            tool for tool in tools if tool.contract_id.rpartition("/")[2] == self.capability
        ]
        return named[0] if len(named) == 1 else None

    def arguments_for(self, tool: Tool) -> JsonObject:
        if self.arguments is not None:
            return self.arguments
        known = tool.schema.get("properties", {})
        return {one.name: f"${one.name}" for one in self.parameters if one.name in known}

    def step(self, tool: Tool, names: Iterable[str]) -> Step:
        values = {f"${one.name}": name for one, name in zip(self.parameters, names, strict=True)}
        return Step(tool.name, _filled(self.arguments_for(tool), values))


@dataclass(frozen=True)
class Prohibition:
    condition: Formula
    where: str


@dataclass(frozen=True)
class Search:
    fact: str  # the predicate that says where a thing is
    thing: Parameter
    place: Parameter
    visible: Formula  # over `place`
    look: CallTemplate | None
    first: str  # a predicate like `fact`, which says where to begin


@dataclass(frozen=True)
class World:
    domain: Domain
    state: Mapping[str, StateSource]
    state_where: Mapping[str, str]
    objects: Mapping[str, Source]  # by type
    facts: Mapping[str, Source]  # by predicate or function
    meanings: Mapping[str, Meaning]
    calls: Mapping[str, CallTemplate]  # by action
    never: Sequence[Prohibition]
    search: Search | None

    @property
    def reads(self) -> frozenset[str]:
        sources = (*self.objects.values(), *self.facts.values())
        return frozenset(name for source in sources for name in source.query.reads)

    @property
    def templates(self) -> list[CallTemplate]:
        look = self.search.look if self.search else None
        return [*self.calls.values(), *filter(None, [look])]


def placeholders(value: Any) -> list[str]:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [found for item in items for found in placeholders(item)]
    return [value] if isinstance(value, str) and value.startswith("$") else []


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    return values.get(value, value) if isinstance(value, str) else value
