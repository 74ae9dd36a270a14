"""One question for a solver, and the check of its answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.planners.goals.grounding import Grounder, Operator
from robonix_pilot.planners.goals.pddl.formulas import Formula, is_true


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
