"""From the robot's readings to a scene."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.planner import GoalError
from robonix_pilot.core.state.conditions import ConditionError, Readings
from robonix_pilot.planners.goals.pddl.action_reader import is_cost
from robonix_pilot.planners.goals.pddl.domain import OBJECT
from robonix_pilot.planners.goals.pddl.formulas import Atom, Formula, literals
from robonix_pilot.planners.goals.scene import Scene, spelling_of
from robonix_pilot.planners.goals.world import Source, World

Typed = tuple[str, str]  # a name, and its type


class Observer:
    """For one set of tools. Its methods raise GoalError."""

    def __init__(self, world: World, tools: Sequence[Tool]) -> None:
        self.world = world
        self._domain = world.domain
        self._enums = _enums(world, tools)

    def is_open(self, kind: str) -> bool:
        """Whether the robot can be sent to look for a name of this type that it has never seen."""
        search, is_listed = self.world.search, kind in self.world.objects or kind in self._enums
        return bool(search and kind == search.thing.kind and not is_listed)

    def scene(self, readings: Readings) -> Scene:
        facts: set[Atom] = set()
        numbers: dict[Atom, float] = {}
        for name, source in self.world.facts.items():
            if name in self._domain.predicates:
                rows = _rows(source, readings, len(self._domain.predicates[name]))
                facts |= {Atom(name, names) for names in rows}
            else:
                rows = _rows(source, readings, len(self._domain.functions[name]) + 1)
                numbers |= {Atom(name, row[:-1]): _cost(source, row[-1]) for row in rows}
        typed = {pair for atom in (*facts, *numbers) for pair in self.typed_terms(atom)}
        typed |= {(name, kind) for kind, names in self._enums.items() for name in names}
        for kind, source in self.world.objects.items():
            typed |= {(name, kind) for (name,) in _rows(source, readings, 1)}
        typed |= set(self._from_whole_lists(typed, readings))
        known = {name for name, _ in typed}
        typed |= {(spelling_of(name, known), kind) for name, kind in self._domain.constants.items()}
        return self.with_names(Scene({}, frozenset(facts), numbers), typed)

    def unread_scene(self) -> Scene:
        """With only the names that the capabilities take."""
        typed = ((name, kind) for kind, names in self._enums.items() for name in names)
        return self.with_names(Scene({}, frozenset()), typed)

    def with_names(self, scene: Scene, typed: Iterable[Typed]) -> Scene:
        objects = {kind: set(scene.objects.get(kind, ())) for kind in (OBJECT, *self._domain.types)}
        for name, kind in typed:
            for wider in self._domain.lineage(kind):
                objects[wider].add(name)
        return Scene({k: sorted(names) for k, names in objects.items()}, scene.facts, scene.numbers)

    def typed_terms(self, atom: Atom) -> list[Typed]:
        parameters = {**self._domain.functions, **self._domain.predicates}.get(atom.predicate)
        kinds = [one.kind for one in parameters] if parameters else [OBJECT] * len(atom.terms)
        return list(zip(atom.terms, kinds, strict=True))

    def names_in(self, formula: Formula, scene: Scene) -> list[Typed]:
        """In the robot's own spelling."""
        every = (pair for one in literals(formula) for pair in self.typed_terms(one.atom))
        named = ((scene.name_for(term), kind) for term, kind in every if not term.startswith("?"))
        return list(dict.fromkeys(named))

    def check_names(self, formula: Formula, scene: Scene, where: str = "") -> None:
        for name, kind in self.names_in(formula, scene):
            known = scene.objects[kind]
            is_new = self.is_open(kind) and name not in scene.objects[OBJECT]
            if name not in known and not is_new:
                listed = f"{', '.join(known) or 'none':.300}"
                raise GoalError(
                    f"{where}the robot knows no {kind} {name!r:.60}; it knows: {listed}"
                )

    def check_never(self, scene: Scene) -> None:
        """With a misspelt name, a rule would forbid nothing."""
        for rule in self.world.never:
            self.check_names(rule.condition, scene, f"{rule.where}: ")

    def _from_whole_lists(self, typed: set[Typed], readings: Readings) -> Iterator[Typed]:
        """An empty shelf is in no fact. But a field that lists every other place lists it too."""
        fields: dict[tuple[str, ...], set[str]] = {}
        for reading in self.world.reads:
            for path, text in _texts(readings[reading].value, (reading,)):
                fields.setdefault(path, set()).add(text)
        widest = {kind for kind, parent in self._domain.types.items() if parent == OBJECT}
        for kind in widest - self.world.objects.keys() - self._enums.keys():
            own = {name for name, other in typed if kind in self._domain.lineage(other)}
            others = {name for name, _ in typed} - own
            for names in fields.values():
                if len(own) > 1 and own <= names and names.isdisjoint(others):
                    yield from ((name, kind) for name in names)


def _enums(world: World, tools: Sequence[Tool]) -> dict[str, set[str]]:
    """The names that the capabilities take, where an argument stands for just one whole type."""
    kinds: dict[tuple[str, ...], set[str]] = {}
    for template in world.templates:
        if tool := template.tool_among(tools):
            by_placeholder = {f"${one.name}": one.kind for one in template.parameters}
            for argument, value in template.arguments_for(tool).items():
                listed = tool.schema.get("properties", {}).get(argument, {}).get("enum", ())
                if listed and isinstance(value, str) and value in by_placeholder:
                    kinds.setdefault(tuple(map(str, listed)), set()).add(by_placeholder[value])
    found: dict[str, set[str]] = {}
    for names, taking in kinds.items():
        widest = {kind for kind in taking if world.domain.types.get(kind, OBJECT) == OBJECT}
        if len(widest) == 1 and widest.isdisjoint(world.objects):
            found.setdefault(widest.pop(), set()).update(names)
    return found


def _rows(source: Source, readings: Readings, width: int) -> list[tuple[str, ...]]:
    """A row with an empty name is left out: so "holding nothing" needs no filter."""
    try:
        value = source.query.value(readings)
    except ConditionError as error:
        raise GoalError(f"{source.where} cannot be read: {error}") from None
    if width == 0 and isinstance(value, bool):
        return [()] * value
    if width == 1 and not isinstance(value, list):
        value = [value]
    if width and isinstance(value, list):
        rows = [item if isinstance(item, list) else [item] for item in value]
        kinds = {type(item) for row in rows for item in row}
        if {len(row) for row in rows} <= {width} and kinds <= {str, float, int, type(None)}:
            return [tuple(map(_name, row)) for row in rows if None not in row and "" not in row]
    wanted = {0: "true or false", 1: "a list of names"}.get(width, f"a list of lists of {width}")
    shown = json.dumps(value, ensure_ascii=False, default=str)
    raise GoalError(f"{source.where} must give {wanted}, and gives {shown:.200}")


def _name(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def _cost(source: Source, text: str) -> float:
    try:
        if is_cost(number := float(text)):
            return number
    except ValueError:
        pass
    raise GoalError(f"{source.where} must end each list with a cost, and not with {text!r:.60}")


def _texts(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _texts(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, path)
    elif isinstance(value, str) and value:
        yield path, value
