"""Conditions as values. Only an atom can be negated, so each has one plain form."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

EQUALS = "="


class Atom(NamedTuple):
    predicate: str
    terms: tuple[str, ...] = ()  # names, or variables such as "?place"

    def bound(self, binding: Mapping[str, str]) -> Atom:
        return Atom(self.predicate, tuple(binding.get(term, term) for term in self.terms))


class Parameter(NamedTuple):
    variable: str
    kind: str  # its type

    @property
    def name(self) -> str:
        """As an argument of a capability."""
        return self.variable[1:].replace("-", "_")


@dataclass(frozen=True)
class Literal:
    atom: Atom
    holds: bool = True


@dataclass(frozen=True)
class And:
    parts: tuple[Formula, ...] = ()


@dataclass(frozen=True)
class Or:
    parts: tuple[Formula, ...] = ()


@dataclass(frozen=True)
class Quantified:
    for_all: bool
    parameters: tuple[Parameter, ...]
    body: Formula


Formula = Literal | And | Or | Quantified
TRUE: Formula = And()
FALSE: Formula = Or()


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined(And, parts, decisive=FALSE)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined(Or, parts, decisive=TRUE)


def negated(formula: Formula) -> Formula:
    match formula:
        case Literal(atom, holds):
            return Literal(atom, not holds)
        case And(parts):
            return any_of(map(negated, parts))
        case Or(parts):
            return all_of(map(negated, parts))
        case Quantified(for_all, parameters, body):
            return Quantified(not for_all, parameters, negated(body))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def disjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Or) else (formula,)


def walk(formula: Formula) -> Iterator[Formula]:
    """Itself, and each part at any depth."""
    yield formula
    if isinstance(formula, Quantified):
        yield from walk(formula.body)
    elif not isinstance(formula, Literal):
        for part in formula.parts:
            yield from walk(part)


def literals(formula: Formula) -> Iterator[Literal]:
    return (one for one in walk(formula) if isinstance(one, Literal))


def is_true(formula: Formula, state: Collection[Atom]) -> bool:
    """For a formula with no variables."""
    if isinstance(formula, Literal):
        return (formula.atom in state) == formula.holds
    assert not isinstance(formula, Quantified)
    values = (is_true(part, state) for part in formula.parts)
    return all(values) if isinstance(formula, And) else any(values)


def substituted(formula: Formula, values: Mapping[Atom, Formula]) -> Formula:
    """For a formula with no variables: each of these atoms gives way to its value."""
    if isinstance(formula, Literal):
        if (value := values.get(formula.atom)) is None:
            return formula
        return value if formula.holds else negated(value)
    assert not isinstance(formula, Quantified)
    parts = (substituted(part, values) for part in formula.parts)
    return all_of(parts) if isinstance(formula, And) else any_of(parts)


def _joined(kind: type[And | Or], parts: Iterable[Formula], decisive: Formula) -> Formula:
    flat: dict[Formula, None] = {}
    for part in parts:
        if part == decisive:
            return decisive
        flat.update(dict.fromkeys(part.parts if isinstance(part, kind) else [part]))
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))
