"""Check a world against the live robot: its calls, its facts and its solver. Nothing moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.planner import GoalError
from robonix_pilot.core.policy.check import source_of
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.state.conditions import Readings
from robonix_pilot.core.state.reader import StateReader
from robonix_pilot.doctor.readers import Read
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.planners.goals.check import all_tools, problems
from robonix_pilot.planners.goals.goal import WorldGoals
from robonix_pilot.planners.goals.grounding import Grounder
from robonix_pilot.planners.goals.observer import Observer
from robonix_pilot.planners.goals.pddl.formulas import Literal, all_of, is_true
from robonix_pilot.planners.goals.problem import Problem

_PATIENCE_S = 15.0


async def check_world(
    report: CheckReport,
    goals: WorldGoals,
    policy: Policy,
    capabilities: Sequence[Capability],
    routines: Sequence[Routine],
    read: Read,
) -> None:
    world = goals.world
    found = [problem.message for problem in problems(world, policy, capabilities, routines)]
    for message in found:
        report.fail("world", message)
    if missing := goals.solver.why_missing():
        report.fail("solver", missing)
    if found:
        return
    observer = Observer(world, all_tools(capabilities, routines))
    try:
        with report.waiting("reading the facts"):
            scene = observer.scene(await _readings(policy, capabilities, world.reads, read))
        observer.check_never(scene)
    except GoalError as error:
        report.fail("facts", str(error))
        return
    counts = Counter(atom.predicate for atom in (*scene.facts, *scene.numbers))
    report.ok("facts", ", ".join(f"{counts[name]} {name}" for name in world.facts))
    for kind in world.domain.types:
        if names := scene.objects[kind]:
            report.ok(f"type {kind}", f"{', '.join(names):.200}")
        elif not observer.is_open(kind):
            report.warn(f"type {kind}", "the robot knows no name of it: list some under `objects`")
    if not missing:
        await _try_solver(report, goals, Grounder(world.domain, scene))


async def _readings(
    policy: Policy, capabilities: Sequence[Capability], names: frozenset[str], read: Read
) -> Readings:
    async def call(name: str, _session: str) -> str:
        result = await read(source_of(policy, name, capabilities))
        if result.outcome is not CallState.SUCCEEDED:
            raise RefusedError(f"cannot be read: {result.text:.200}")
        return result.text

    # A first call has to find its server, which takes longer than a reading may.
    patient = {name: replace(policy.world.state[name], max_age_s=_PATIENCE_S) for name in names}
    reader = StateReader(patient, call)
    try:
        return await reader.read(names)
    finally:
        reader.close()


async def _try_solver(report: CheckReport, goals: WorldGoals, grounder: Grounder) -> None:
    """On a goal that is one step away."""
    try:
        operators = grounder.operators(goals.world.domain.actions.values())
        possible = (one for one in operators if is_true(one.condition, grounder.start))
        states = (grounder.after(one, grounder.start) for one in possible)
        if (state := next((one for one in states if one != grounder.start), None)) is None:
            report.warn("solver", "no action can change anything now: check the facts above")
            return
        goal = all_of(Literal(atom, atom in state) for atom in sorted(state ^ grounder.start))
        if await goals.solver.solve(Problem(grounder, goal), operators):
            report.ok("solver", f"it has found a plan among {len(operators)} possible steps")
        else:
            report.fail("solver", "it finds no plan for a goal that takes one step")
    except GoalError as error:
        report.fail("solver", str(error))
