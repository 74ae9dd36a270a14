"""A call that waits for an operator's approval or answer."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.scope import Scope
from robonix_pilot.core.waits import within


@dataclass(frozen=True)
class Decision:
    granted: bool
    text: str = ""  # the answer, or why there is no approval or answer


class OperatorRequest:
    """It is in the journal from its making until it is decided, so it survives a restart."""

    def __init__(self, scope: Scope, step: PlanStep, waiting: Waiting) -> None:
        self.step = step
        self.waiting = waiting
        self.decision: Decision | None = None
        self._scope = scope
        self._decided = asyncio.Event()
        step.await_operator()
        scope.parts.journal.set_waiting(scope.session_id, scope.turn_id, waiting)
        if waiting.kind is Wait.ANSWER:
            message = spoken = sanitize(step.call.arguments["question"])
        else:
            message = f"{step.call} needs approval (call {step.call.call_id})"
            spoken = f"I need an operator's approval for {step.call.name}."
        scope.emit(StatusChanged(State.WAITING_INPUT, waiting.kind, message, step.record))
        scope.say(spoken)

    def decide(self, decision: Decision) -> None:
        if self.decision is None:
            self.decision = decision
            scope = self._scope
            scope.parts.journal.set_waiting(scope.session_id, scope.turn_id, None)
            self._decided.set()

    def is_open(self) -> bool:
        if time.time() >= self.waiting.expires:
            self._expire()
        return self.decision is None

    async def wait(self) -> None:
        try:
            await within(self.waiting.expires - time.time(), self._decided.wait())
        except TimeoutError:
            self._expire()

    def apply(self) -> None:
        """End the step as decided. An approved step is left open, to be run."""
        if self.decision is None:
            return
        granted, text = self.decision.granted, self.decision.text
        if self.waiting.kind is Wait.ANSWER:
            self.step.end(CallResult(CallState.SUCCEEDED if granted else CallState.FAILED, text))
        elif not granted:
            self.step.reject(f"it was not approved: {text}")

    def _expire(self) -> None:
        self.decide(Decision(False, "nobody answered in time"))
