"""Goals and steps in plain words, for an operator."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from robonix_pilot.core.planner import Step
from robonix_pilot.planners.goals.grounding import Operator
from robonix_pilot.planners.goals.pddl.formulas import (
    EQUALS,
    And,
    Formula,
    Literal,
    Quantified,
    conjuncts,
)
from robonix_pilot.planners.goals.world import World


def describe(formula: Formula, world: World) -> str:
    """A sentence for each part. Parts that differ only in their first name share one."""
    sentences: dict[object, list[Formula]] = {}
    for part in conjuncts(formula):
        shared = isinstance(part, Literal) and len(part.atom.terms) > 1
        key = _all_but_first(part) if shared and isinstance(part, Literal) else part
        sentences.setdefault(key, []).append(part)
    clauses = (_shared_clause(parts, world) for parts in sentences.values())
    return " ".join(f"{clause[:1].upper()}{clause[1:]}." for clause in clauses)


def clause(formula: Formula, world: World) -> str:
    if isinstance(formula, Literal):
        return _literal(formula, formula.atom.terms, world)
    if isinstance(formula, Quantified):
        listed = " and ".join(f"{one.kind} {one.variable}" for one in formula.parameters)
        return (
            f"for {'each' if formula.for_all else 'some'} {listed}, {clause(formula.body, world)}"
        )
    parts = [
        clause(part, world) if isinstance(part, Literal) else f"({clause(part, world)})"
        for part in formula.parts
    ]
    return (" and " if isinstance(formula, And) else " or ").join(parts)


def step_words(step: Step, operator: Operator | None = None) -> str:
    """By the names that the robot is sent. If it is sent none, by the action's."""
    values = list(step.arguments.values()) if not isinstance(step.arguments, str) else []
    if operator is None:
        return _named(step.name, map(str, values))
    sent = [name for name in dict.fromkeys(operator.names) if name in values]
    return _named(operator.action.name, sent or operator.names)


def _all_but_first(literal: Literal) -> tuple[object, ...]:
    return literal.atom.predicate, literal.holds, literal.atom.terms[1:]


def _shared_clause(parts: Sequence[Formula], world: World) -> str:
    if len(parts) == 1 or not isinstance(first := parts[0], Literal):
        return clause(parts[0], world)
    *names, last = (part.atom.terms[0] for part in parts if isinstance(part, Literal))
    text = _literal(first, (f"{', '.join(names)} and {last}", *first.atom.terms[1:]), world)
    return text.replace(f" and {_plain(last)} is ", f" and {_plain(last)} are ", 1)


def _literal(literal: Literal, names: Sequence[str], world: World) -> str:
    predicate = literal.atom.predicate
    if predicate == EQUALS:
        text = " is ".join(names)
    elif meaning := world.meanings.get(predicate):
        pairs = zip(world.domain.predicates[predicate], names, strict=True)
        text = _filled(meaning.description, {one.name: _plain(name) for one, name in pairs})
    else:
        text = _named(predicate, names)
    return text if literal.holds else f"it is not so that {text}"


def _filled(description: str, names: dict[str, str]) -> str:
    """Each name takes the place of its parameter's word. The others follow in brackets."""
    unused = dict(names)
    text = re.sub(
        r"\w+", lambda word: unused.pop(word[0].lower(), word[0]), description.rstrip(".")
    )
    text = re.sub(r"^(The|An?) ", lambda article: article[0].lower(), text)
    return f"{text} ({', '.join(unused.values())})" if unused else text


def _named(name: str, values: Iterable[str]) -> str:
    listed = ", ".join(values)
    return _plain(f"{name} ({listed})" if listed else name)


def _plain(name: str) -> str:
    return name.replace("_", " ")
