"""Reads an action. A durative one becomes a single step, which nothing else overlaps."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from robonix_pilot.planners.goals.pddl.domain import Action, Domain, Effect, Phase
from robonix_pilot.planners.goals.pddl.formula_reader import FormulaReader, read_parameters
from robonix_pilot.planners.goals.pddl.formulas import Atom, Literal, all_of
from robonix_pilot.planners.goals.pddl.syntax import Expression

TOTAL_COST = "total-cost"
_NUMERIC_EFFECTS = ("increase", "decrease", "assign", "scale-up", "scale-down")
_KEYS = {
    ":action": (":parameters", ":precondition", ":effect"),
    ":durative-action": (":parameters", ":duration", ":condition", ":effect"),
}
_MAX_COST = 100_000


def read_action(given: Expression, domain: Domain) -> Action:
    """Raises PddlError."""
    if len(given.items) < 2:
        raise given.error("an action needs a name")
    parts = _by_key(given.items[2:], _KEYS[given.head])
    listed, effect = (parts.get(key, Expression(given.line)) for key in (":parameters", ":effect"))
    condition = parts.get(":precondition") or parts.get(":condition") or Expression(given.line)
    parameters = read_parameters(listed.list(), domain.types)
    reader = _EffectReader(FormulaReader(domain, parameters))
    if given.head == ":action":
        phases = [reader.phase([condition], [effect])]
    else:
        phases = [
            reader.phase(_timed(condition, at_start=first), _timed(effect, at_start=first))
            for first in (True, False)
        ]
    if ":duration" in parts and not reader.costs:
        reader.add_duration(parts[":duration"])
    return Action(given.items[1].symbol(), parameters, tuple(phases), (*reader.costs,), given.line)


class _EffectReader:
    def __init__(self, formulas: FormulaReader) -> None:
        self.costs: list[float | Atom] = []
        self._formulas = formulas

    def phase(self, conditions: Sequence[Expression], effects: Sequence[Expression]) -> Phase:
        found = [one for given in effects for one in self._effects(given, self._formulas, top=True)]
        return Phase(all_of([self._formulas.formula(one) for one in conditions]), tuple(found))

    def add_duration(self, given: Expression) -> None:
        if given.head != "=" or given.operands(2)[0].word.casefold() != "?duration":
            raise given.error("duration inequalities are not supported; write (= ?duration 5)")
        self.costs.append(self._cost(given.items[2]))

    def _effects(
        self, given: Expression, formulas: FormulaReader, *, top: bool = False
    ) -> Iterator[Effect]:
        domain, head = formulas.domain, given.head
        if head == "and" or not given.list():
            for item in given.items[1:]:
                yield from self._effects(item, formulas, top=top)
        elif head == "forall":
            listed, body = given.operands(2)
            each = read_parameters(listed.list(), domain.types)
            for inner in self._effects(body, formulas.within(each)):
                yield replace(inner, each=each + inner.each)
        elif head == "when":
            condition, body = given.operands(2)
            for inner in self._effects(body, formulas):
                yield replace(inner, when=all_of([formulas.formula(condition), inner.when]))
        elif head in _NUMERIC_EFFECTS:
            changed, amount = given.operands(2)
            if (head, changed.head) != ("increase", TOTAL_COST):
                raise given.error(
                    f"`{head}`: numeric effects are not supported, except (increase (total-cost) N)"
                )
            if not top:
                raise given.error("a cost inside `when` or `forall` is not supported")
            self.costs.append(self._cost(amount))
        elif head in ("oneof", "probabilistic"):
            raise given.error(f"`{head}` is not supported; write the effect that is meant")
        else:
            stated = given.operands(1)[0] if head == "not" else given
            atom = formulas.atom(stated, domain.predicates)
            if atom.predicate in domain.derived:
                raise given.error(f"{atom.predicate} is derived, so no action can change it")
            yield Effect(Literal(atom, holds=head != "not"))

    def _cost(self, given: Expression) -> float | Atom:
        if given.head in ("+", "-", "*", "/"):
            raise given.error("arithmetic is not supported; let a fact work out the number")
        if not given.word:
            return self._formulas.atom(given, self._formulas.domain.functions, "function")
        try:
            number = float(given.word)
        except ValueError:
            number = math.nan
        if not is_cost(number):
            raise given.error(f"a cost or duration must be a number from 0 to {_MAX_COST}")
        return number


def is_cost(number: float) -> bool:
    return 0 <= number <= _MAX_COST


def _by_key(items: Sequence[Expression], keys: Sequence[str]) -> dict[str, Expression]:
    parts: dict[str, Expression] = {}
    rest = iter(items)
    for item in rest:
        if (key := item.word.casefold()) not in keys:
            raise item.error(f"one of {', '.join(keys)} must stand here")
        if key in parts:
            raise item.error(f"{key} stands twice")
        if (value := next(rest, None)) is None:
            raise item.error(f"{key} has no value")
        parts[key] = value
    return parts


def _timed(given: Expression, *, at_start: bool) -> list[Expression]:
    """The parts of a durative action's condition or effect that are `at start`, or the others."""
    if given.head == "and" or not given.list():
        return [one for item in given.items[1:] for one in _timed(item, at_start=at_start)]
    if given.head == "forall":
        word, (listed, body) = given.items[0], given.operands(2)
        inner = _timed(body, at_start=at_start)
        return [replace(given, items=(word, listed, one)) for one in inner]
    time = " ".join(item.word.casefold() for item in given.items[:2])
    if time not in ("at start", "over all", "at end"):
        raise given.error(
            "each part of a durative action needs `at start`, `over all` or `at end`;"
            " continuous effects are not supported"
        )
    return [given.operands(2)[1]] if (time == "at start") == at_start else []
