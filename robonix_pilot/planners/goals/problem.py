"""One question for a solver, and the check of its answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.planners.goals.grounding import Grounder, Operator
from robonix_pilot.planners.goals.pddl.formulas import Formula, is_true, literals

CROWD = 20  # things; with fewer, starting the solver takes longer than solving


@dataclass(frozen=True)
class Problem:
    grounder: Grounder
    goal: Formula  # with no variables

    def is_solved_by(self, plan: Sequence[Operator]) -> bool:
        state = self.grounder.start
        for operator in plan:
            if not is_true(operator.condition, state):
                return False
            state = self.grounder.after(operator, state)
        return is_true(self.goal, state)

    def bystanders(self) -> frozenset[str]:
        """In a crowded world, the things that only lie somewhere, and that the goal does not name.

        A plan seldom needs them, and they are most of a solver's work.
        """
        facts = [a for a in self.grounder.start if a.predicate in self.grounder.domain.changing]
        counts = Counter(atom.predicate for atom in facts if len(atom.terms) > 1)
        lying = {atom for atom in facts if counts[atom.predicate] > CROWD}
        needed = {name for one in literals(self.goal) for name in one.atom.terms}
        needed |= {name for atom in lying for name in atom.terms[1:]}
        needed |= {name for atom in facts if atom not in lying for name in atom.terms}
        return frozenset(atom.terms[0] for atom in lying) - needed

    def without_needless_steps(self, plan: Sequence[Operator]) -> list[Operator]:
        """Drop each step in turn, with those that need it, if the goal is reached all the same."""
        grounder, kept, rest = self.grounder, [], list(plan)
        before = grounder.start
        while rest:
            state, shorter = before, []
            for operator in rest[1:]:
                if is_true(operator.condition, state):
                    shorter.append(operator)
                    state = grounder.after(operator, state)
            if is_true(self.goal, state):
                rest = shorter
            else:
                kept.append(rest.pop(0))
                before = grounder.after(kept[-1], before)
        return kept
