"""Puts a scene's names into a domain's actions and conditions.

A solver would do that too. Doing it here lets the policy and `never` rule out single steps, and
lets the pilot check each plan, whichever solver has made it.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from robonix_pilot.core.planner import GoalError
from robonix_pilot.planners.goals.pddl.domain import Action, Domain, Phase
from robonix_pilot.planners.goals.pddl.formulas import (
    EQUALS,
    FALSE,
    TRUE,
    And,
    Atom,
    Formula,
    Literal,
    Parameter,
    Quantified,
    all_of,
    any_of,
    conjuncts,
    disjuncts,
    is_true,
    literals,
    negated,
    substituted,
)
from robonix_pilot.planners.goals.scene import Scene

MAX_BINDINGS = 500_000  # a few seconds of work

Binding = Mapping[str, str]
State = frozenset[Atom]


@dataclass(frozen=True)
class Operator:
    """An action with a name for each parameter."""

    action: Action
    names: tuple[str, ...]
    condition: Formula
    changes: Mapping[Atom, Formula]  # what each is afterwards, in terms of the state before
    cost: float


class Grounder:
    """Its methods raise GoalError if the scene is too large."""

    def __init__(self, domain: Domain, scene: Scene, never: Sequence[Formula] = ()) -> None:
        self.domain, self.scene = domain, scene
        self._never = never
        self._bindings_left = MAX_BINDINGS

    def formula(self, given: Formula, binding: Binding) -> Formula:
        """With no variables, and with nothing left in it that cannot change."""
        if isinstance(given, Literal):
            value = self._atom(self._named(given.atom, binding))
            return value if given.holds else negated(value)
        if isinstance(given, Quantified):
            each = self._bindings(given.parameters, binding)
            parts = (self.formula(given.body, inner) for inner in each)
            return all_of(parts) if given.for_all else any_of(parts)
        parts = (self.formula(part, binding) for part in given.parts)
        return all_of(parts) if isinstance(given, And) else any_of(parts)

    def holds(self, given: Formula, binding: Binding) -> bool:
        return is_true(self.formula(given, binding), self.start)

    @cached_property
    def rules(self) -> Mapping[Atom, Formula]:
        """For the recursive predicates. The other derived ones give way to their definitions."""
        found = {}
        for name in sorted(self.domain.recursive):
            rule = self.domain.derived[name]
            for binding in self._bindings(rule.parameters, {}):
                atom = Atom(name, tuple(binding[one.variable] for one in rule.parameters))
                found[atom] = self.formula(rule.body, binding)
        return found

    @cached_property
    def start(self) -> State:
        return self._with_derived(self.scene.facts)

    def after(self, operator: Operator, state: State) -> State:
        made_true = [atom for atom, value in operator.changes.items() if is_true(value, state)]
        return self._with_derived([*(state - operator.changes.keys()), *made_true])

    def operators(self, actions: Iterable[Action], without: Container[str] = ()) -> list[Operator]:
        """None of them has a name of `without`."""
        choices = ((one, names) for one in actions for names in self._choices(one, without))
        every = (self.operator(action, names) for action, names in choices)
        return [operator for operator in every if operator]

    def operator(self, action: Action, names: tuple[str, ...]) -> Operator | None:
        """None if it can never run."""
        binding = dict(zip((one.variable for one in action.parameters), names, strict=True))
        conditions: list[Formula] = []
        changes: dict[Atom, Formula] = {}
        for phase in action.phases:
            conditions.append(substituted(self.formula(phase.condition, binding), changes))
            later = self._changes(phase, binding).items()
            changes |= {atom: substituted(value, changes) for atom, value in later}
        for atom in changes:
            for forbidden in self._forbidden.get(atom, ()):  # what is so already is not its doing
                conditions.append(any_of([forbidden, negated(substituted(forbidden, changes))]))
        costs = [
            self.scene.numbers.get(self._named(one, binding)) if isinstance(one, Atom) else one
            for one in action.costs
        ]
        if None in costs or (condition := all_of(conditions)) == FALSE:
            return None
        cost = sum(filter(None, costs)) if costs else 1
        return Operator(action, names, condition, changes, cost)

    def _named(self, atom: Atom, binding: Binding) -> Atom:
        names = (binding.get(term) or self.scene.name_for(term) for term in atom.terms)
        return Atom(atom.predicate, tuple(names))

    def _atom(self, atom: Atom) -> Formula:
        domain, name = self.domain, atom.predicate
        if name in domain.changing or name in domain.recursive:
            return Literal(atom)
        if rule := domain.derived.get(name):
            variables = (one.variable for one in rule.parameters)
            return self.formula(rule.body, dict(zip(variables, atom.terms, strict=True)))
        holds = atom.terms[0] == atom.terms[1] if name == EQUALS else atom in self.scene.facts
        return TRUE if holds else FALSE

    def _bindings(self, parameters: Sequence[Parameter], outer: Binding) -> Iterator[Binding]:
        variables = [one.variable for one in parameters]
        for names in itertools.product(*(self.scene.objects[one.kind] for one in parameters)):
            self._bindings_left -= 1
            if self._bindings_left < 0:
                raise GoalError(
                    "the world is too large: its names can be combined in too many ways"
                )
            yield {**outer, **dict(zip(variables, names, strict=True))}

    def _choices(self, action: Action, without: Container[str]) -> list[tuple[str, ...]]:
        """One parameter at a time, so that a fixed fact rules a choice out early."""
        fixed = [
            part
            for phase in action.phases
            for part in conjuncts(phase.condition)
            if isinstance(part, Literal) and part.atom.predicate not in self.domain.changing
        ]
        bindings: list[Binding] = [{}]
        for index, parameter in enumerate(action.parameters):
            unbound = {one.variable for one in action.parameters[index + 1 :]}
            due = [one for one in fixed if unbound.isdisjoint(one.atom.terms)]
            fixed = [one for one in fixed if one not in due]
            wider = (inner for outer in bindings for inner in self._bindings([parameter], outer))
            wanted = (one for one in wider if one[parameter.variable] not in without)
            bindings = [one for one in wanted if self.formula(And(tuple(due)), one) != FALSE]
        return [tuple(binding.values()) for binding in bindings]

    def _changes(self, phase: Phase, binding: Binding) -> dict[Atom, Formula]:
        causes: dict[Atom, dict[bool, list[Formula]]] = {}
        for effect in phase.effects:
            for inner in self._bindings(effect.each, binding) if effect.each else [binding]:
                if (when := self.formula(effect.when, inner)) != FALSE:
                    atom = self._named(effect.literal.atom, inner)
                    causes.setdefault(atom, {True: [], False: []})[effect.literal.holds].append(
                        when
                    )
        return {
            atom: any_of([*when[True], all_of([Literal(atom), negated(any_of(when[False]))])])
            for atom, when in causes.items()
        }

    @cached_property
    def _forbidden(self) -> Mapping[Atom, list[Formula]]:
        """Each case of `never`, under each atom that it has."""
        found: dict[Atom, list[Formula]] = {}
        for condition in self._never:
            for case in disjuncts(self.formula(condition, {})):
                for literal in literals(case):
                    found.setdefault(literal.atom, []).append(case)
        return found

    def _with_derived(self, facts: Iterable[Atom]) -> State:
        rules = self.rules
        state = {atom for atom in facts if atom not in rules}
        while new := [a for a, rule in rules.items() if a not in state and is_true(rule, state)]:
            state.update(new)
        return frozenset(state)
