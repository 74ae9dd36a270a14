"""Which failed calls still count when a task ends."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.builtin_tools import ACHIEVE, ALL, CANCEL_JOB, RUN_PROGRAM
from robonix_pilot.core.dispatch.step import Cause, PlanStep

_BUILT_IN = frozenset(tool.contract_id for tool in ALL)


def first_unresolved(steps: Sequence[PlanStep], since_instruction: int) -> PlanStep | None:
    """`since_instruction` is the index of the first step for the latest instruction."""
    unresolved = []
    for index, step in enumerate(steps):
        if not (step.failed and step.tried) or _is_confirmed(step) or is_for_a_goal(step):
            continue
        later = [one for one in steps[index + 1 :] if one.succeeded and step not in one.lineage()]
        if _was_to_act(step):
            counts = not _was_retried(step, later)
        else:  # a read that failed does not matter once the planner has found another way
            moved_on = any(one.record.started >= step.record.finished for one in later)
            counts = index >= since_instruction and step.parent is None and not moved_on
        if counts:
            unresolved.append(step)
    # A failed program only passes on the failure of its call, which says more.
    causes = [one for one in unresolved if not any(map(unresolved.__contains__, one.children))]
    return next(iter(causes), None)


def is_for_a_goal(step: PlanStep) -> bool:
    """Then what counts is whether the goal was reached."""
    return any(one.is_tool(ACHIEVE.contract_id) for one in step.lineage() if one is not step)


def _was_to_act(step: PlanStep) -> bool:
    is_routine = step.is_local and step.call.name not in _BUILT_IN - {ACHIEVE.contract_id}
    acts = step.acts and not step.is_tool(CANCEL_JOB.contract_id)
    return acts or is_routine or (step.is_tool(RUN_PROGRAM.contract_id) and bool(step.children))


def _is_confirmed(step: PlanStep) -> bool:
    """A routine that it is a part of has met its own `expect`."""
    return any(one.succeeded and one.target.guards.ensure for one in step.lineage())


def _was_retried(failure: PlanStep, successes: Sequence[PlanStep]) -> bool:
    """Whether the same thing was done later. Another value asks for another thing."""
    call = failure.call
    if failure.is_tool(RUN_PROGRAM.contract_id):
        return any(one.acts or one.is_tool(call.name) for one in successes)
    is_goal = failure.cause is Cause.UNMET and failure.is_tool(ACHIEVE.contract_id)
    was_stale = failure.cause is Cause.PAUSED and not failure.began
    is_built_in = failure.is_local and call.name in _BUILT_IN and not is_goal
    if failure.cause is Cause.MALFORMED or was_stale or is_built_in:
        return any(one.call.name == call.name for one in successes)
    for one in successes:
        if (one.call.name, one.call.arguments) == (call.name, call.arguments):
            return True
        # With no argument, a call acts on what is in front of the robot, and that may have changed.
        if one.has_side_effects and failure.has_side_effects and not call.arguments:
            return False
    return False
