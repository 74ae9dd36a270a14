"""Whether a call may start now, and which calls of its own task are in its way."""

from __future__ import annotations

from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR, UnconfirmedStops
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.tools.cache import ToolboxCache


class CallGate:
    def __init__(self, unconfirmed: UnconfirmedStops, toolboxes: ToolboxCache) -> None:
        self._unconfirmed = unconfirmed
        self._toolboxes = toolboxes
        self._admitted: list[PlanStep] = []

    def running(self) -> list[PlanStep]:
        """The calls of tasks that have been admitted, and have not ended."""
        self._admitted = [step for step in self._admitted if step.running]
        return list(self._admitted)

    def check(self, step: PlanStep) -> list[PlanStep]:
        """Raise RefusedError if the call may not start. Returns the jobs that it would replace."""
        if step.has_side_effects and self._unconfirmed.calls:
            cause = f"the robot may still be moving ({self._unconfirmed.describe()})"
            raise RefusedError(f"{cause}, so only read-only tools work. {HOW_TO_CLEAR}")
        problems = [one.message for one in self._toolboxes.problems if not one.of_a_reading]
        if problems and not (step.traits.read_only or step.is_always_usable):
            cause = f"the policy cannot be applied ({problems[0]})"
            raise RefusedError(f"{cause}, so only read-only tools work")
        replaced = []
        for holder in self.running() if step.caller.turn_id else ():
            shared = set(holder.traits.resources) & set(step.traits.resources)
            if not shared or holder.caller is not step.caller or _is_part_of(step, holder):
                continue
            if not _replaces(step, holder):
                raise RefusedError(
                    f"{', '.join(sorted(shared))} is held by job {holder.id}"
                    f" ({holder.call.brief()}). Wait for it, or stop it with cancel_job"
                )
            replaced.append(holder)
        return replaced

    async def admit(self, step: PlanStep) -> None:
        """Give the call its resources. Raises RefusedError."""
        while step.running and (replaced := self.check(step)):
            replaced[0].cancel(f"{step.call.brief()} replaced it", Cause.WITHDRAWN)
            await replaced[0].ended.wait()
        if step.running and step.caller.turn_id and step not in self._admitted:
            self._admitted.append(step)


def _is_part_of(step: PlanStep, holder: PlanStep) -> bool:
    """What a routine holds, it holds for its own calls."""
    return holder in step.lineage() or bool(holder.instruction)


def _replaces(step: PlanStep, job: PlanStep) -> bool:
    """After "no, go to the office", a new drive takes the place of the one that is running."""
    same_kind = step.traits.background or step.call.name == job.call.name
    is_new = str(step.call) != str(job.call)
    replaceable = any(one.replaceable for one in job.lineage())
    return replaceable and same_kind and is_new
