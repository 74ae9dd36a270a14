"""A call that waits for an operator's approval or answer."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass
from functools import partial

from robonix_pilot.core.builtin_tools import ASK_USER
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.language import _
from robonix_pilot.core.storage import Journal, Waiting
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.waits import within


@dataclass(frozen=True)
class Decision:
    granted: bool
    text: str = ""  # the answer, or why there is no approval or answer


class OperatorRequest:
    """It is in the journal from its making until it is decided, so it survives a restart.

    That of a program does not, because a program is never resumed.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        reporter: TurnReporter,
        journal: Journal,
        step: PlanStep,
        waiting: Waiting,
    ) -> None:
        self.step = step
        self.waiting = waiting
        self.decision: Decision | None = None
        self._dispatcher = dispatcher
        self.survives_restart = step.parent is None
        self._store = partial(journal.set_waiting, reporter.session_id, reporter.turn_id)
        self._decided = asyncio.Event()
        # The wall clock can be set, so it only carries the deadline across a restart.
        self._deadline = time.monotonic() + waiting.expires - time.time()
        dispatcher.await_operator(step)
        if self.survives_restart:
            self._store(waiting)
        if waiting.kind is Wait.ANSWER:
            message = spoken = step.call.arguments["question"]
        else:
            message = f"{step.call} needs approval (call {step.call.call_id})"
            spoken = _("I need an operator's approval for {call}.").format(call=step.call.name)
        reporter.emit(StatusChanged(State.WAITING_INPUT, waiting.kind, message, step.record))
        reporter.say(spoken, always=step.parent is not None)

    def decide(self, decision: Decision) -> None:
        if self.decision is None:
            self.decision = decision
            self._store(None)
            self._decided.set()

    def is_open(self) -> bool:
        if time.monotonic() >= self._deadline:
            self._expire()
        return self.decision is None

    async def wait(self) -> None:
        try:
            await within(self._deadline - time.monotonic(), self._decided.wait())
        except TimeoutError:
            self._expire()

    def apply(self) -> None:
        """End the call as decided. An approved call is left open, to be run."""
        if self.decision is None:
            return
        granted, text = self.decision.granted, self.decision.text
        if self.waiting.kind is Wait.ANSWER:
            outcome = CallState.SUCCEEDED if granted else CallState.FAILED
            self._dispatcher.end(self.step, CallResult(outcome, text))
        elif not granted:
            self._dispatcher.reject(self.step, f"it was not approved: {text}")

    def _expire(self) -> None:
        self.decide(Decision(False, "nobody answered in time"))


def needs_operator(step: PlanStep) -> Wait | None:
    if step.builtin and step.call.name == ASK_USER.contract_id:
        return Wait.ANSWER
    return Wait.APPROVAL if step.traits.waits_for_approval else None
