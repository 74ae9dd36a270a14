"""The users' hooks, which run before and after each call that a task sends to the executor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import Hook, RefusedError
from robonix_pilot.core.pictures import PicturePreparer
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.waits import within


class CallHooks:
    """Both methods raise TaskError if a hook fails."""

    def __init__(self, hooks: Sequence[Hook], pictures: PicturePreparer, timeout_s: float) -> None:
        self._hooks = hooks
        self._pictures = pictures
        self._timeout_s = timeout_s

    async def before(self, step: PlanStep) -> None:
        """Raises RefusedError to reject the call."""
        try:
            for hook in self._hooks if _is_hooked(step) else ():
                await within(self._timeout_s, hook.before(step.call))
        except RefusedError:
            raise
        except Exception as error:
            message = f"a hook failed before {step.call.name}: {error!r}"
            raise TaskError(ErrorCode.HOOK_FAILED, message) from error

    async def after(self, step: PlanStep, result: CallResult) -> CallResult:
        """Also brings the pictures to a size that the model can take."""
        if not _is_hooked(step):
            return result
        call, reported = step.call, result
        try:
            for hook in self._hooks:
                result = await within(self._timeout_s, hook.after(call, result))
            images, notes = await self._pictures.scale(result.images, f"result of {call.name}")
            text = " ".join([result.text, *notes]).strip()
        except Exception as error:
            message = f"a hook failed after {call.name}: {error!r}"
            raise TaskError(ErrorCode.HOOK_FAILED, message) from error
        return replace(reported, text=text, images=images)


def _is_hooked(step: PlanStep) -> bool:
    return bool(step.caller.turn_id) and not step.is_local
