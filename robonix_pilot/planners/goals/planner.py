"""The planner of one goal. It gives one step at a time, and looks at the facts after each."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.events import Notice
from robonix_pilot.core.planner import (
    Calls,
    Declined,
    Done,
    Planner,
    PlanResult,
    Situation,
    TurnAccess,
)
from robonix_pilot.core.text import shorten
from robonix_pilot.planners.goals.conflicts import conflict_in
from robonix_pilot.planners.goals.grounding import Grounder, Operator, State
from robonix_pilot.planners.goals.observer import Observer
from robonix_pilot.planners.goals.pddl.formulas import FALSE, Formula, conjuncts, literals
from robonix_pilot.planners.goals.problem import Problem
from robonix_pilot.planners.goals.scene import Scene
from robonix_pilot.planners.goals.search import Searcher
from robonix_pilot.planners.goals.solver import Solver
from robonix_pilot.planners.goals.steps import UsableSteps
from robonix_pilot.planners.goals.wording import clause, describe, step_words
from robonix_pilot.planners.goals.world import World, placeholders

_GOAL_CHARS = 200  # of a line of progress, which must have room for the steps


@dataclass(frozen=True)
class _Moment:
    """What one decision is made from."""

    grounder: Grounder
    turn: TurnAccess


class GoalPlanner(Planner):
    """`plan` raises GoalError. In a dry run its first decision is `Done`, with the steps."""

    def __init__(
        self, world: World, goal: Formula, tools: Sequence[Tool], solver: Solver, *, dry_run: bool
    ) -> None:
        self._world, self._goal, self._solver, self._dry_run = world, goal, solver, dry_run
        self._words = describe(goal, world)
        self._observer = Observer(world, tools)
        self._steps = UsableSteps(world, tools)
        self._plan: list[Operator] = []  # its first step is the one that runs
        self._before: State = frozenset()
        self._looking: tuple[str, str] | None = None  # the thing and place of a look that runs
        self._look = self._look_tool = self._searcher = None
        if search := world.search:
            self._look = search.look
            self._look_tool = search.look.tool_among(tools) if search.look else None
            sent = (
                self._look.arguments_for(self._look_tool) if self._look and self._look_tool else {}
            )
            by_name = f"${search.thing.name}" in placeholders(sent)
            self._searcher = Searcher(search, self._observer, looks_by_name=by_name)

    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        if situation.outcomes:
            self._note([outcome.record for outcome in situation.outcomes])
        else:  # at the start, and after a pause
            self._looking = None
            turn.emit(Notice(f"Goal: {self._words}"))
        grounder = await asyncio.to_thread(self._observe, situation)
        now = _Moment(grounder, turn)
        if decision := await self._search(self._sought(grounder), now):
            return decision
        if grounder.holds(self._goal, {}):
            said = " ".join([self._words, *self._whereabouts(grounder.scene)])
            return Done(f"It takes no step: {said}" if self._dry_run else said)
        if await self._find_plan(grounder.formula(self._goal, {}), now):
            return self._next_step(now)
        if decision := await self._search(await self._might_help(now), now):
            return decision
        return Declined(await self._why_no_plan(now))

    def _whereabouts(self, scene: Scene) -> list[str]:
        """Whoever has asked to find a thing wants to know where it is."""
        search = self._world.search
        if not search or any(one.atom.predicate == search.fact for one in literals(self._goal)):
            return []
        named = {name for name, _ in self._observer.names_in(self._goal, scene)}
        seen = sorted(atom.terms for atom in scene.facts if atom.predicate == search.fact)
        return [f"Seen: {thing}, at {place}." for thing, place in seen if thing in named]

    def _note(self, tries: Sequence[CallRecord]) -> None:
        if self._looking and self._searcher:
            missed = [record.state for record in tries] == [CallState.FAILED]
            self._searcher.note_look(*self._looking, worth_another=missed)
            self._looking = None
            return
        for record in tries[-1:] if tries[-1].state is CallState.SUCCEEDED else tries:
            self._steps.note(self._plan[0], self._before, record)
        if tries[-1].state is CallState.SUCCEEDED:
            del self._plan[0]

    def _observe(self, situation: Situation) -> Grounder:
        observer = self._observer
        scene = observer.scene(situation.readings)
        if self._searcher:
            scene = self._searcher.with_memory(scene)
        observer.check_never(scene)
        observer.check_names(self._goal, scene)
        return self._grounder(observer.with_names(scene, observer.names_in(self._goal, scene)))

    def _grounder(self, scene: Scene) -> Grounder:
        return Grounder(self._world.domain, scene, [rule.condition for rule in self._world.never])

    def _not_found(self, grounder: Grounder) -> list[str]:
        """The things of the goal whose place is unknown."""
        named = [name for name, _ in self._observer.names_in(self._goal, grounder.scene)]
        lost = self._searcher.lost(grounder.scene) if self._searcher else []
        return [name for name in dict.fromkeys(named) if name in lost]

    def _sought(self, grounder: Grounder) -> list[str]:
        if self._searcher and self._searcher.ranges_over_things(self._goal, for_all=True):
            return self._searcher.everything(grounder.scene)
        return self._not_found(grounder)

    async def _might_help(self, now: _Moment) -> list[str]:
        """With no plan: things to look for that the goal does not name, such as a key."""
        searcher, scene = self._searcher, now.grounder.scene
        if searcher is None or self._not_found(now.grounder):
            return []
        if searcher.ranges_over_things(self._goal, for_all=False):
            return searcher.everything(scene)
        hoped = self._grounder(searcher.at_best(scene))
        problem = Problem(hoped, hoped.formula(self._goal, {}))
        lost = searcher.lost(scene)
        helps = lost and await self._solve(problem, await self._steps.all(hoped, now.turn))
        return lost if helps else []

    async def _search(self, things: Sequence[str], now: _Moment) -> PlanResult | None:
        """None if there is no place left to look at."""
        if not (things and self._searcher):
            return None
        if self._look and not self._look_tool:
            return Declined(f"{self._look.capability} is not offered, or the policy denies it")
        purpose = f"Looking for {', '.join(filter(None, things)) or 'all there is'}. "
        self._looking = self._searcher.next_look(things, now.grounder)
        if self._looking and self._look and self._look_tool:
            step = self._look.step(self._look_tool, self._looking)
            text = f"{purpose}{step_words(step)}"
            looks = Calls([step], text, [step_words(step)])
            return Done(f"{self._words} {text}") if self._dry_run else looks
        for view in self._searcher.views(things, now.grounder):
            if await self._find_plan(view, now, purpose):
                return self._next_step(now, purpose)
        return None

    async def _find_plan(self, goal: Formula, now: _Moment, purpose: str = "") -> bool:
        """The rest of the last plan is kept for as long as it still leads there."""
        problem = Problem(now.grounder, goal)
        again = (now.grounder.operator(one.action, one.names) for one in self._plan)
        rest = [one for one in again if one and not self._steps.is_left_out(one)]
        if rest and problem.is_solved_by(rest):
            self._plan = await asyncio.to_thread(problem.without_needless_steps, rest)
            return True
        if not (plan := await self._new_plan(problem, now.turn)):
            return False
        self._plan = plan
        if not self._dry_run:
            now.turn.emit(Notice(f"{purpose}Plan: {self._steps_left()}"))
        return True

    async def _new_plan(self, problem: Problem, turn: TurnAccess) -> list[Operator] | None:
        if bystanders := problem.bystanders():
            operators = await self._steps.all(problem.grounder, turn, without=bystanders)
            if plan := await self._solve(problem, operators):
                return plan
        return await self._solve(problem, await self._steps.all(problem.grounder, turn))

    async def _solve(
        self, problem: Problem, operators: Sequence[Operator]
    ) -> list[Operator] | None:
        start = problem.grounder.start
        conflict = await asyncio.to_thread(conflict_in, problem.goal, start, operators)
        if conflict or problem.goal == FALSE:
            return None
        return await self._solver.solve(problem, operators)

    def _next_step(self, now: _Moment, purpose: str = "") -> PlanResult:
        if self._dry_run:
            lines = [f"{n}. {self._steps.words(one)}" for n, one in enumerate(self._plan, 1)]
            more = [f"{purpose}The rest depends on what is found."] if purpose else []
            return Done("\n".join([f"The steps for: {self._words}", *lines, *more]))
        self._before = now.grounder.start
        text = f"{shorten(self._words, _GOAL_CHARS)} {purpose}{len(self._plan)} left: "
        left = [self._steps.words(one) for one in self._plan]
        return Calls([self._steps.call(self._plan[0])], text + self._steps_left(), left)

    def _steps_left(self) -> str:
        return ", ".join(map(self._steps.words, self._plan))

    async def _why_no_plan(self, now: _Moment) -> str:
        grounder = now.grounder
        if self._searcher and (lost := self._not_found(grounder)):
            seen = ", ".join(self._searcher.places_seen) or "no place"
            cause = f"{', '.join(lost)} was not found, after a look at: {seen:.300}"
        else:
            cause = f"no plan: {await self._unreachable(now)}"
        names = [name for name, _ in self._observer.names_in(self._goal, grounder.scene)]
        obstacles = self._steps.obstacles(names)
        obstacles += ["what `never` forbids"] * bool(self._world.never)
        return f"{cause}. Left out: {'; '.join(obstacles)}" if obstacles else cause

    async def _unreachable(self, now: _Moment) -> str:
        grounder, world = now.grounder, self._world
        operators = await self._steps.all(grounder, now.turn)
        whole = grounder.formula(self._goal, {})
        parts: Sequence[Formula] = await asyncio.to_thread(
            conflict_in, whole, grounder.start, operators
        )
        if len(parts) == 2:
            return "'{}' and '{}' cannot both be so".format(*(clause(one, world) for one in parts))
        for part in parts or conjuncts(self._goal):
            problem = Problem(grounder, grounder.formula(part, {}))
            if not problem.is_solved_by([]) and not await self._solve(problem, operators):
                return f"nothing can make it so that {clause(part, world)}"
        return "each part of the goal can be reached, but not all together"
