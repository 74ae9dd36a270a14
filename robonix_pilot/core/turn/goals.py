"""The tool `achieve`: a goal's own planner gives the steps, and each takes the call path."""

from __future__ import annotations

from robonix_pilot.core.calls import CallState, GoalProgress
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.planner import (
    Calls,
    Declined,
    Done,
    Goals,
    Outcome,
    Situation,
    Step,
    TurnAccess,
)
from robonix_pilot.core.turn.programs import MAX_DEPTH
from robonix_pilot.core.turn.turn_calls import TurnCalls


async def achieve(
    goals: Goals, calls: TurnCalls, step: PlanStep, access: TurnAccess, max_calls: int
) -> str:
    """Raises RefusedError unless the goal is reached. In a dry run it gives the steps."""
    if len(list(step.lineage())) > MAX_DEPTH:
        raise RefusedError(f"goals and routines may be nested at most {MAX_DEPTH} deep")
    given, tools = step.call.arguments, (await calls.toolbox()).functions
    goal, dry_run = goals.read(given["goal"], tools), given.get("dry_run", False)
    if not dry_run:
        calls.goals[step] = goal
        step.progress("", GoalProgress(goal.words))
    planner, outcomes = goal.planner(dry_run=dry_run), tuple[Outcome, ...]()
    while sum(one.cause is not Cause.PAUSED for one in step.children) <= max_calls:
        await calls.pausing.resumed()
        calls.pausing.note_look()
        readings = await calls.dispatcher.state.insist(goal.reads)
        situation = Situation(goal.words, outcomes=outcomes, tools=tools, readings=readings)
        match await planner.plan(situation, access):
            case Done(text):
                return text
            case Declined(reason):
                step.cause = Cause.UNMET
                raise RefusedError(reason)
            case Calls([first], text, steps_left):
                step.progress(text, GoalProgress(goal.words, tuple(steps_left)))
                outcomes = await _make(calls, first, step)
            case other:
                raise TypeError(f"a goal's planner must give one step, and not {other!r:.100}")
    raise RefusedError(f"the goal was not reached in {max_calls} calls")


async def _make(calls: TurnCalls, wanted: Step, parent: PlanStep) -> tuple[Outcome, ...]:
    """An outcome for each try. Raises RefusedError where no other plan may be tried."""
    assert not isinstance(wanted.arguments, str)
    step = calls.start(await calls.resolve(wanted.name, wanted.arguments), parent)
    await step.ended.wait()
    state = step.record.state
    if step.cause is Cause.PAUSED and state is not CallState.UNKNOWN:
        return ()  # which says nothing about the step, and the goal is planned anew
    not_approved = state is CallState.REJECTED and step.traits.waits_for_approval
    if not_approved or state in (CallState.UNKNOWN, CallState.NOT_EXECUTED):
        raise RefusedError(step.record.describe())
    return tuple(map(Outcome, (*step.tries, step.record)))
