"""A world's goals, as the engine's port has them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.planner import GoalError, Planner
from robonix_pilot.core.state.conditions import Readings
from robonix_pilot.planners.goals.grounding import Grounder
from robonix_pilot.planners.goals.observer import Observer
from robonix_pilot.planners.goals.pddl.formula_reader import FormulaReader
from robonix_pilot.planners.goals.pddl.formulas import (
    EQUALS,
    FALSE,
    TRUE,
    Formula,
    Literal,
    Quantified,
    all_of,
    conjuncts,
)
from robonix_pilot.planners.goals.pddl.syntax import PddlError, parse, written
from robonix_pilot.planners.goals.planner import GoalPlanner
from robonix_pilot.planners.goals.search import lost_things, ranges_over_things
from robonix_pilot.planners.goals.solver import Solver
from robonix_pilot.planners.goals.wording import describe
from robonix_pilot.planners.goals.world import World


@dataclass(frozen=True)
class WorldGoals:
    """A `core.planner.Goals`."""

    world: World
    solver: Solver

    @property
    def manual(self) -> str:
        lines = []
        for name, meaning in self.world.meanings.items():
            variables = (one.variable for one in self.world.domain.predicates[name])
            lines.append(f"({' '.join([name, *variables])}): {meaning.description}")
        return "\n".join(lines)

    def write_name(self, name: str) -> str:
        return written(name)

    def read(self, text: str, tools: Sequence[Tool] = ()) -> WorldGoal:
        try:
            formula = FormulaReader(self.world.domain, any_name=True).formula(parse(text))
        except PddlError as error:
            raise GoalError(f"the goal cannot be read: {error}") from None
        if formula in (TRUE, FALSE):
            raise GoalError("the goal is empty")
        self._check_facts(formula)
        return WorldGoal(self.world, formula, tools, self.solver)

    def _check_facts(self, formula: Formula) -> None:
        """Inside `forall` and `exists` any fact may stand, to say which names are meant."""
        if isinstance(formula, Literal):
            if (name := formula.atom.predicate) not in (*self.world.meanings, EQUALS):
                cause = f"{name} has no description in the world file, so it cannot be a goal"
                raise GoalError(f"{cause}; these can: {', '.join(self.world.meanings)}")
        elif not isinstance(formula, Quantified):
            for part in formula.parts:
                self._check_facts(part)


@dataclass(frozen=True)
class WorldGoal:
    """A `core.planner.Goal`."""

    world: World
    formula: Formula
    tools: Sequence[Tool]
    solver: Solver

    @property
    def words(self) -> str:
        return describe(self.formula, self.world)

    @property
    def reads(self) -> frozenset[str]:
        return self.world.reads

    def planner(self, *, dry_run: bool) -> Planner:
        return GoalPlanner(self.world, self.formula, self.tools, self.solver, dry_run=dry_run)

    def why_false(self, readings: Readings) -> str:
        grounder = self._grounder(readings)
        false = [part for part in conjuncts(self.formula) if not grounder.holds(part, {})]
        return f"this is not so: {describe(all_of(false), self.world)}" if false else ""

    def is_out_of_sight(self, readings: Readings) -> bool:
        if (search := self.world.search) is None:
            return False
        domain, scene = self.world.domain, self._grounder(readings).scene
        lost = lost_things(search, domain, scene)
        named = Observer(self.world, self.tools).names_in(self.formula, scene)
        is_named = any(name in lost for name, _ in named)
        return is_named or (
            bool(lost) and ranges_over_things(search, domain, self.formula, for_all=True)
        )

    def _grounder(self, readings: Readings) -> Grounder:
        observer = Observer(self.world, self.tools)
        scene = observer.scene(readings)
        scene = observer.with_names(scene, observer.names_in(self.formula, scene))
        return Grounder(self.world.domain, scene)
