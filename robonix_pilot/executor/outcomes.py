"""Results that several drivers give."""

from __future__ import annotations

from robonix_pilot.core.calls import CallResult, CallState

NOT_SENT = CallResult(CallState.CANCELLED, "cancelled before it was sent")


def succeeded(text: str) -> CallResult:
    return CallResult(CallState.SUCCEEDED, text)


def failed(*causes: str) -> CallResult:
    return CallResult(CallState.FAILED, ": ".join(cause for cause in causes if cause))


def forgotten(server: str) -> CallResult:
    cause = f"{server} no longer knows the request, so it has probably restarted"
    return failed(f"{cause}; the work may have been done in part")
