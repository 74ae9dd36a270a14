"""The policy and the users' hooks, which run before and after each call to the executor."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.calls import Call, CallResult
from robonix_pilot.core.context.pictures import Pictures
from robonix_pilot.core.hooks import Hook, RefusedError
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.text import shorten
from robonix_pilot.core.waits import within


class CallHooks:
    """Both methods raise TaskError if a hook fails."""

    def __init__(
        self,
        policy: Policy,
        hooks: Sequence[Hook],
        pictures: Pictures,
        timeout_s: float,
        result_chars: int,
    ) -> None:
        self._policy = policy
        self._hooks = hooks
        self._pictures = pictures
        self._timeout_s = timeout_s
        self._result_chars = result_chars

    async def before(self, call: Call) -> None:
        """Raises RefusedError to reject the call."""
        try:
            await self._policy.before(call)
            for hook in self._hooks:
                await within(self._timeout_s, hook.before(call))
        except RefusedError:
            raise
        except Exception as error:
            message = f"a hook failed before {call.name}: {error!r}"
            raise TaskError(ErrorCode.HOOK_FAILED, message) from error

    async def after(self, call: Call, result: CallResult) -> CallResult:
        """Also brings the result to a size that the model can take."""
        outcome, preempted = result.outcome, result.preempted
        try:
            for hook in self._hooks:
                result = await within(self._timeout_s, hook.after(call, result))
            text = shorten(result.text, self._result_chars)
            images, notes = await self._pictures.scale(result.images, f"result of {call.name}")
        except Exception as error:
            message = f"a hook failed after {call.name}: {error!r}"
            raise TaskError(ErrorCode.HOOK_FAILED, message) from error
        return CallResult(outcome, " ".join([text, *notes]).strip(), images, preempted)
