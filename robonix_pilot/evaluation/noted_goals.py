"""Goals in a dry run. No state would follow their steps, so each is noted and taken as reached."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.planner import Done, GoalError, Planner, PlanResult, Situation, TurnAccess
from robonix_pilot.core.state.conditions import Readings
from robonix_pilot.planners.goals.goal import WorldGoals
from robonix_pilot.planners.goals.pddl.formulas import Literal, conjuncts
from robonix_pilot.planners.goals.scene import key_of


@dataclass(frozen=True)
class NotedGoals:
    """A `core.planner.Goals`."""

    real: WorldGoals
    note: Callable[[str], None]

    @property
    def manual(self) -> str:
        return self.real.manual

    def write_name(self, name: str) -> str:
        return self.real.write_name(name)

    def read(self, text: str, tools: Sequence[Tool] = ()) -> _NotedGoal:
        return _NotedGoal(self.real.read(text, tools).words, lambda: self.note(text))

    def are_alike(self, one: str, other: str) -> bool:
        """Whatever the order of their parts, and the spelling of their names."""
        try:
            return self._parts(one) == self._parts(other)
        except GoalError:
            return False

    def _parts(self, text: str) -> set[object]:
        return {
            (part.holds, part.atom.predicate, *map(key_of, part.atom.terms))
            if isinstance(part, Literal)
            else part
            for part in conjuncts(self.real.read(text).formula)
        }


@dataclass(frozen=True)
class _NotedGoal:
    """A `core.planner.Goal`."""

    words: str
    note: Callable[[], None]
    reads: frozenset[str] = frozenset()

    def planner(self, *, dry_run: bool) -> Planner:
        if not dry_run:
            self.note()
        return _AtOnce()

    def why_false(self, readings: Readings) -> str:
        return ""

    def is_out_of_sight(self, readings: Readings) -> bool:
        return False


class _AtOnce(Planner):
    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        return Done(situation.task)
