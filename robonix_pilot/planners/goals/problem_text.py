"""A problem as the two files that a solver reads.

Facts and steps have numbers for names, so no name of the robot's can confuse a solver. The files
use no more of PDDL than the domain needs, so a simple domain can have a simple solver.
"""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.planners.goals.grounding import Operator
from robonix_pilot.planners.goals.pddl.formulas import (
    FALSE,
    TRUE,
    Atom,
    Formula,
    Literal,
    Or,
    conjuncts,
    negated,
)
from robonix_pilot.planners.goals.problem import Problem

STEP = "step"  # and its index
_COST_UNIT = 0.1  # solvers take whole numbers


class ProblemText:
    def __init__(self, problem: Problem, operators: Sequence[Operator]) -> None:
        self._grounder = grounder = problem.grounder
        self._names: dict[Formula, str] = {}
        self._rules: list[str] = []
        self._needs = {":strips"}
        self._has_costs = len({one.cost for one in operators}) > 1
        actions = [self._action(index, one) for index, one in enumerate(operators)]
        goal = self._condition(problem.goal)
        for atom, rule in grounder.rules.items():
            self._add_rule(self._name(Literal(atom)), rule)
        start = [name for one, name in self._names.items() if self._holds_at_start(one)]
        costs = "(:functions (total-cost))", "(= (total-cost) 0)", "(:metric minimize (total-cost))"
        function, zero, metric = costs if self._has_costs else ("", "", "")
        self.domain = "\n".join(
            [
                f"(define (domain world) (:requirements {' '.join(sorted(self._needs))})",
                f"(:predicates {' '.join(self._names.values())}) {function}",
                *self._rules,
                *actions,
                ")\n",
            ]
        )
        self.problem = (
            f"(define (problem task) (:domain world)\n(:init {' '.join(start)} {zero})\n"
            f"(:goal {goal}) {metric})\n"
        )

    def _action(self, index: int, operator: Operator) -> str:
        effects = [self._effect(atom, value) for atom, value in operator.changes.items()]
        if self._has_costs:
            self._needs.add(":action-costs")
            effects.append(f"(increase (total-cost) {max(1, round(operator.cost / _COST_UNIT))})")
        condition, effect = self._condition(operator.condition), f"(and {' '.join(effects)})"
        return f"(:action {STEP}{index} :parameters () :precondition {condition} :effect {effect})"

    def _effect(self, atom: Atom, value: Formula) -> str:
        """That an atom is false is a fact of its own, since not every solver knows `not`."""
        true, false = (self._name(Literal(atom, holds)) for holds in (True, False))
        makes_true, makes_false = f"{true} (not {false})", f"{false} (not {true})"
        if value in (TRUE, FALSE):
            return makes_true if value == TRUE else makes_false
        self._needs.add(":conditional-effects")
        cases = (value, makes_true), (negated(value), makes_false)
        return " ".join(f"(when {self._condition(when)} (and {then}))" for when, then in cases)

    def _condition(self, formula: Formula) -> str:
        return f"(and {' '.join(map(self._conjunct, conjuncts(formula)))})"

    def _conjunct(self, part: Formula) -> str:
        if isinstance(part, Literal) and not part.holds and part.atom in self._grounder.rules:
            self._needs.add(":negative-preconditions")
            return f"(not {self._name(negated(part))})"
        is_new = part not in self._names
        name = self._name(part)
        if is_new and isinstance(part, Or):  # left in place, a solver would multiply them out
            self._add_rule(name, part)
        return name

    def _add_rule(self, name: str, body: Formula) -> None:
        for case in body.parts if isinstance(body, Or) else [body]:
            self._needs.add(":derived-predicates")
            condition = self._condition(case)
            self._rules.append(f"(:derived {name} {condition})")

    def _name(self, formula: Formula) -> str:
        return self._names.setdefault(formula, f"(fact{len(self._names)})")

    def _holds_at_start(self, formula: Formula) -> bool:
        if not isinstance(formula, Literal) or formula.atom in self._grounder.rules:
            return False
        return (formula.atom in self._grounder.start) == formula.holds
