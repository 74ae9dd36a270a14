"""A PDDL domain as values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from robonix_pilot.planners.goals.pddl.formulas import (
    TRUE,
    Atom,
    Formula,
    Literal,
    Parameter,
    conjuncts,
    literals,
    walk,
)

OBJECT = "object"  # the type that every name has
Signatures = Mapping[str, tuple[Parameter, ...]]


@dataclass(frozen=True)
class Effect:
    literal: Literal
    each: tuple[Parameter, ...] = ()  # `forall`
    when: Formula = TRUE


@dataclass(frozen=True)
class Phase:
    condition: Formula
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class Action:
    name: str
    parameters: tuple[Parameter, ...]
    phases: tuple[Phase, ...]  # a durative action has two: its start, and the rest
    costs: tuple[float | Atom, ...]  # to be added up; an atom names a function's value
    line: int

    def needs(self, predicate: str) -> bool:
        every = (part for phase in self.phases for part in conjuncts(phase.condition))
        return any(
            isinstance(one, Literal) and one.holds and one.atom.predicate == predicate
            for one in every
        )

    def changes(self, *, holds: bool) -> list[Atom]:
        """What it makes true, or false."""
        every = (effect.literal for phase in self.phases for effect in phase.effects)
        return [literal.atom for literal in every if literal.holds == holds]


@dataclass(frozen=True)
class Derived:
    parameters: tuple[Parameter, ...]
    body: Formula
    line: int


@dataclass(frozen=True)
class Domain:
    types: Mapping[str, str]  # each with the type that it is a kind of
    constants: Mapping[str, str]  # each with its type
    predicates: Signatures
    functions: Signatures
    derived: Mapping[str, Derived] = field(default_factory=dict)
    actions: Mapping[str, Action] = field(default_factory=dict)

    def lineage(self, kind: str) -> Iterator[str]:
        """The type, and each wider one."""
        yield kind
        if kind != OBJECT:
            yield from self.lineage(self.types[kind])

    def overlap(self, one: str, other: str) -> bool:
        return one in self.lineage(other) or other in self.lineage(one)

    @cached_property
    def changing(self) -> frozenset[str]:
        """The predicates that an action can change."""
        return frozenset(
            effect.literal.atom.predicate
            for action in self.actions.values()
            for phase in action.phases
            for effect in phase.effects
        )

    @cached_property
    def recursive(self) -> frozenset[str]:
        """The derived predicates that are defined by means of themselves."""
        return frozenset(n for n, one in self.derived.items() if n in self.used_by(one.body))

    def used_by(self, formula: Formula) -> set[str]:
        """Its predicates, and those in their definitions."""
        return {one.atom.predicate for one in self.unfolded(formula) if isinstance(one, Literal)}

    def unfolded(self, formula: Formula) -> Iterator[Formula]:
        """Each part of it, and of the definitions that it uses."""
        todo, seen = [formula], set[str]()
        while todo:
            yield from walk(latest := todo.pop())
            new = {one.atom.predicate for one in literals(latest)} & self.derived.keys() - seen
            seen |= new
            todo += [self.derived[name].body for name in sorted(new)]

    def needs(self, new: str, other: str) -> bool:
        """Whether each action that makes one predicate true needs the other to be true."""
        making = [
            action
            for action in self.actions.values()
            if any(atom.predicate == new for atom in action.changes(holds=True))
        ]
        return bool(making) and all(action.needs(other) for action in making)

    def replaces(self, new: str, old: str) -> bool:
        """Whether an action makes one predicate true as it makes the other false."""
        return any(
            any(atom.predicate == new for atom in action.changes(holds=True))
            and any(atom.predicate == old for atom in action.changes(holds=False))
            for action in self.actions.values()
        )
