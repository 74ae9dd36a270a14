"""Code that runs before and after each call."""

from __future__ import annotations

from robonix_pilot.core.calls import Call, CallResult


class RefusedError(Exception):
    """Rejects a call. The message goes to the model and the operator, and the task goes on."""


class Hook:
    """Override either method. An exception other than RefusedError in `before` fails the task."""

    async def before(self, call: Call) -> None:
        """Runs just before the call is sent. Raise RefusedError to reject it."""

    async def after(self, call: Call, result: CallResult) -> CallResult:
        """Runs when the call has ended. It may change text and images, but not the outcome."""
        return result
