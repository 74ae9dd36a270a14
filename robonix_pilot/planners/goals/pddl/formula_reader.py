"""Reads conditions, and checks their predicates, variables and types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from robonix_pilot.planners.goals.pddl.domain import OBJECT, Domain, Signatures
from robonix_pilot.planners.goals.pddl.formulas import (
    EQUALS,
    TRUE,
    Atom,
    Formula,
    Literal,
    Parameter,
    Quantified,
    all_of,
    any_of,
    negated,
)
from robonix_pilot.planners.goals.pddl.syntax import Expression
from robonix_pilot.settings.errors import suggestion

_NUMERIC = "numeric conditions are not supported; let a fact compare the numbers"
_UNSUPPORTED = {
    **dict.fromkeys(("<", ">", "<=", ">="), _NUMERIC),
    "preference": "preferences are not supported",
}


def typed_list(items: Sequence[Expression]) -> list[tuple[Expression, Expression | None]]:
    """Each word of `a b - kind c`, with its type if it has one."""
    typed: list[tuple[Expression, Expression | None]] = []
    waiting: list[Expression] = []
    rest = iter(items)
    for item in rest:
        if item.symbol() != "-":
            waiting.append(item)
            continue
        kind = next(rest, None)
        if kind is None or not waiting:
            raise item.error("a '-' must stand between names and their type")
        if kind.head == "either":
            raise kind.error("`either` is not supported; give those types a common parent")
        typed += [(word, kind) for word in waiting]
        waiting = []
    return [*typed, *((word, None) for word in waiting)]


def read_type(kind: Expression | None, types: Mapping[str, str]) -> str:
    name = kind.symbol() if kind else OBJECT
    if kind and name != OBJECT and name not in types:
        raise kind.error(f"the domain has no type {name!r:.60}{suggestion(name, types)}")
    return name


def read_parameters(items: Sequence[Expression], types: Mapping[str, str]) -> tuple[Parameter, ...]:
    found: dict[str, Parameter] = {}
    for word, kind in typed_list(items):
        if not (variable := word.symbol()).startswith("?") or variable == "?":
            raise word.error(f"a parameter is a '?' and a name, unlike {variable!r:.60}")
        if variable in found:
            raise word.error(f"{variable} stands twice")
        found[variable] = Parameter(variable, read_type(kind, types))
    return tuple(found.values())


@dataclass(frozen=True)
class FormulaReader:
    """Its methods raise PddlError."""

    domain: Domain
    scope: tuple[Parameter, ...] = ()
    any_name: bool = False  # a goal may use the robot's names, and a domain only its constants

    def within(self, parameters: Sequence[Parameter]) -> FormulaReader:
        return replace(self, scope=(*self.scope, *parameters))

    def formula(self, given: Expression) -> Formula:
        if not given.list():
            return TRUE
        match head := given.head:
            case "and" | "or":
                parts = [self.formula(item) for item in given.items[1:]]
                return all_of(parts) if head == "and" else any_of(parts)
            case "not":
                return negated(self.formula(*given.operands(1)))
            case "imply":
                cause, result = map(self.formula, given.operands(2))
                return any_of([negated(cause), result])
            case "forall" | "exists":
                listed, body = given.operands(2)
                parameters = read_parameters(listed.list(), self.domain.types)
                return Quantified(
                    head == "forall", parameters, self.within(parameters).formula(body)
                )
            case "=":
                if not all(item.word for item in given.operands(2)):
                    raise given.error(_NUMERIC)
                return Literal(Atom(EQUALS, tuple(self._term(one) for one in given.items[1:])))
        if head in _UNSUPPORTED:
            raise given.error(f"`{head}`: {_UNSUPPORTED[head]}")
        return Literal(self.atom(given, self.domain.predicates))

    def atom(self, given: Expression, signatures: Signatures, what: str = "predicate") -> Atom:
        if (name := given.head if given.list() else "") not in signatures:
            advice = suggestion(name, signatures) or f"; it has: {', '.join(signatures) or 'none'}"
            raise given.error(f"the domain has no {what} {name!r:.60}{advice}")
        wanted, words = signatures[name], given.items[1:]
        if len(words) != len(wanted):
            form = " ".join([name, *(one.variable for one in wanted)])
            raise given.error(f"it must be ({form}), but has {len(words)} after {name}")
        pairs = zip(words, wanted, strict=True)
        return Atom(name, tuple(self._term(word, one.kind) for word, one in pairs))

    def _term(self, word: Expression, wanted: str = OBJECT) -> str:
        symbol = word.symbol()
        is_variable = symbol.startswith("?")
        if self.any_name and not is_variable:
            return word.word
        known = dict(self.scope) if is_variable else self.domain.constants
        if symbol not in known:
            what = "parameter" if is_variable else "constant"
            raise word.error(f"there is no {what} {symbol!r:.60} here{suggestion(symbol, known)}")
        if not self.domain.overlap(known[symbol], wanted):
            raise word.error(f"{symbol} is of the type {known[symbol]}, and must be of {wanted}")
        return symbol
