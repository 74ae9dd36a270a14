"""The one gate between the planner and the robot."""

from __future__ import annotations

from collections.abc import Iterator

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.context.pictures import scale_all
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import UnconfirmedStops
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.parts import Parts
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.text import shorten
from robonix_pilot.core.waits import within


class Gate:
    """Shared by all sessions: hooks, resources, and the block after an unconfirmed stop."""

    def __init__(self, parts: Parts, unconfirmed: UnconfirmedStops) -> None:
        self.unconfirmed = unconfirmed
        self.last_motion = 0.0  # time.monotonic() at which a side effect last ended
        self._parts = parts
        self._admitted: dict[str, tuple[str, PlanStep]] = {}

    def running(self) -> Iterator[tuple[str, PlanStep]]:
        """Each admitted step that has not ended, with its session."""
        return (entry for entry in list(self._admitted.values()) if entry[1].running)

    def check(self, step: PlanStep) -> None:
        """Raise RefusedError if the step may not start now."""
        if self.unconfirmed.calls and not step.traits.read_only:
            raise RefusedError(
                f"the robot may still be moving ({self.unconfirmed.describe()}). Only read-only"
                " tools work until that is confirmed, or an operator runs `robonix-pilot stop --clear`"
            )
        for _, holder in self.running():
            shared = set(holder.traits.resources) & set(step.traits.resources)
            if shared and holder is not step:
                job_id = holder.call.call_id
                raise RefusedError(
                    f"{', '.join(sorted(shared))} is held by job {job_id} ({holder.call})."
                    " Wait for it, or stop it with cancel_job"
                )

    async def admit(self, session_id: str, step: PlanStep) -> None:
        """Run the before-hooks and take the step's resources, or end the step."""
        try:
            await self._parts.policy.before(step.call)
            for hook in self._parts.hooks:
                await within(self._parts.turn.hook_timeout_s, hook.before(step.call))
            self.check(step)
        except RefusedError as refusal:
            step.reject(str(refusal))
        except Exception as error:  # noqa: BLE001 - a user's hook
            step.fatal = TaskError(
                ErrorCode.HOOK_FAILED, f"a hook failed before {step.call.name}: {error!r}"
            )
            step.skip(str(step.fatal))
        else:
            self._admitted[step.call.call_id] = (session_id, step)

    def forget(self, step: PlanStep) -> None:
        self._admitted.pop(step.call.call_id, None)

    async def review(self, step: PlanStep, result: CallResult) -> CallResult:
        """Run the after-hooks, and bring the result to a size that the model can take."""
        outcome, preempted = result.outcome, result.preempted
        try:
            for hook in self._parts.hooks:
                result = await within(
                    self._parts.turn.hook_timeout_s, hook.after(step.call, result)
                )
            text = shorten(result.text, self._parts.limits.result_chars)
            images, notes = await scale_all(
                self._parts, result.images, f"result of {step.call.name}"
            )
        except Exception as error:  # noqa: BLE001 - a user's hook
            step.fatal = TaskError(
                ErrorCode.HOOK_FAILED, f"a hook failed after {step.call.name}: {error!r}"
            )
            return CallResult(outcome, "it was executed, but its result is unavailable")
        return CallResult(outcome, " ".join([text, *notes]).strip(), images, preempted)
