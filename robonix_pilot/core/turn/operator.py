"""The calls of one turn that wait for an operator's approval or answer."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.language import _
from robonix_pilot.core.planner import Planner
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.waits import within


@dataclass(frozen=True)
class OperatorReply:
    granted: bool
    text: str = ""  # the answer, or why there is no approval or answer


class OperatorRequest:
    def __init__(
        self,
        step: PlanStep,
        waiting: Waiting,
        on_decided: Callable[[OperatorRequest, OperatorReply], None],
        *,
        survives_restart: bool,
    ) -> None:
        self.step = step
        self.waiting = waiting
        self.survives_restart = survives_restart
        self.decision: OperatorReply | None = None
        self._on_decided = on_decided
        self._decided = asyncio.Event()
        # The wall clock can be set, so it only carries the deadline across a restart.
        self._deadline = time.monotonic() + waiting.expires - time.time()

    def decide(self, decision: OperatorReply) -> None:
        if self.decision is None:
            self.decision = decision
            self._decided.set()
            self._on_decided(self, decision)

    def is_open(self) -> bool:
        if time.monotonic() >= self._deadline:
            self._expire()
        return self.decision is None

    async def wait(self) -> OperatorReply:
        try:
            await within(self._deadline - time.monotonic(), self._decided.wait())
        except TimeoutError:
            self._expire()
        assert self.decision
        return self.decision

    def _expire(self) -> None:
        self.decide(OperatorReply(False, "nobody answered in time"))


class Operator:
    """One request is open at a time. A refusal ends its call at once."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        reporter: TurnReporter,
        planner: Planner | None,
        timeout_s: float,
    ) -> None:
        """Without the planner, no request survives a restart."""
        self._planner = planner
        self._dispatcher = dispatcher
        self._reporter = reporter
        self._timeout_s = timeout_s
        self._latest: OperatorRequest | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def request(self) -> OperatorRequest | None:
        return self._latest if self._latest and self._latest.is_open() else None

    async def ask(self, step: PlanStep, kind: Wait, *, survives_restart: bool) -> str:
        """Returns the answer. Raises RefusedError."""
        async with self._one_at_a_time:
            request = self._latest
            if not (request and (request.step, request.waiting.kind) == (step, kind)):
                expires, expect = time.time() + self._timeout_s, self._reporter.lead.expect
                state = self._planner.save() if self._planner and survives_restart else None
                text = expect.text if expect else ""
                waiting = Waiting(step.call.call_id, kind, expires, text, state or {})
                request = self.open(step, waiting, survives_restart=state is not None)
            elif step.record.state is not CallState.WAITING:  # an earlier process has asked
                step.await_operator()
            decision = await request.wait()
        if step.result is None or step.parent:
            self._reporter.wait_for(Wait.CALL)
        if not decision.granted:
            raise RefusedError(decision.text)
        return decision.text

    def open(self, step: PlanStep, waiting: Waiting, *, survives_restart: bool) -> OperatorRequest:
        """A request that survives a restart is in the journal until it is decided."""
        request = OperatorRequest(
            step, waiting, self._on_decided, survives_restart=survives_restart
        )
        self._latest = request
        step.await_operator()
        if survives_restart:
            self._store(waiting)
        if waiting.kind is Wait.ANSWER:
            message = spoken = step.call.arguments["question"]
        else:
            message = f"{step.call} needs approval (call {step.call.call_id})"
            spoken = _("I need an operator's approval for {call}.").format(call=step.call.name)
        self._reporter.emit(StatusChanged(State.WAITING_INPUT, waiting.kind, message, step.record))
        self._reporter.say(spoken, always=step.parent is not None)
        return request

    def on_ended(self, step: PlanStep) -> None:
        if self._latest and self._latest.step is step:
            self._latest.decide(OperatorReply(False, "its call has ended"))

    def _on_decided(self, request: OperatorRequest, decision: OperatorReply) -> None:
        if request.survives_restart:
            self._store(None)
        if decision.granted:
            return
        if request.waiting.kind is Wait.ANSWER:
            result = CallResult(CallState.FAILED, decision.text)
        else:
            result = CallResult(CallState.REJECTED, f"it was not approved: {decision.text}")
        request.step.end(result)

    def _store(self, waiting: Waiting | None) -> None:
        reporter = self._reporter
        self._dispatcher.journal.set_waiting(reporter.session_id, reporter.turn_id, waiting)
