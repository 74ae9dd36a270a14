"""The calls that a program makes. Each goes the way of any other call."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject, Traits
from robonix_pilot.core.context.toolbox import Toolbox, ToolboxCache
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Planned
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import Wait
from robonix_pilot.core.turn.operator_request import Decision, OperatorRequest, needs_operator
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_calls import OnChange, TurnCalls

ROUND = 0  # of their events: they belong to no reply of the planner


class NestedCalls:
    on_change: OnChange  # the turn's

    def __init__(
        self,
        calls: TurnCalls,
        toolboxes: ToolboxCache,
        reporter: TurnReporter,
        ask_operator: Callable[[PlanStep, Waiting], OperatorRequest],
        input_timeout_s: float,
    ) -> None:
        self.operator_request: OperatorRequest | None = None
        self._calls = calls
        self._toolboxes = toolboxes
        self._reporter = reporter
        self._ask_operator = ask_operator
        self._input_timeout_s = input_timeout_s

    async def toolbox(self) -> Toolbox:
        return await self._toolboxes.get(self._reporter.notice)

    async def call(self, parent: PlanStep, name: str, arguments: JsonObject) -> CallResult:
        written = ToolCall("", name, json.dumps(arguments, ensure_ascii=False))
        step, refusal = self._calls.propose(written, await self.toolbox(), self.on_change)
        self._announce(parent, step)
        if refusal:
            self._calls.reject(step, refusal)
        elif kind := needs_operator(step):
            await self._wait_for_operator(step, kind)
        return await self._run(step)

    async def serve_composite(self, step: PlanStep) -> CallResult:
        """Ask the capability itself for the arguments, and make the call that it names."""
        toolbox = await self.toolbox()
        first = replace(step.call, call_id=secrets.token_hex(6))
        asking = self._calls.plan(first, Traits(read_only=True), self.on_change)
        self._announce(step, asking)
        if (found := await self._run(asking)).outcome is not CallState.SUCCEEDED:
            return CallResult(CallState.FAILED, found.text)
        answer = json.loads(found.text)
        made = await self.call(step, toolbox.next_after(step.call.name), answer["arguments"])
        outcome = made.outcome if made.outcome is CallState.SUCCEEDED else CallState.FAILED
        return CallResult(outcome, f"{answer.get('message', '')} {made.text}".strip())

    def _announce(self, parent: PlanStep, step: PlanStep) -> None:
        self._calls.dispatcher.adopt(parent, step)
        self._reporter.emit(Planned(ROUND, (step.record,)))

    async def _wait_for_operator(self, step: PlanStep, kind: Wait) -> None:
        if self.operator_request:
            self._calls.dispatcher.reject(step, "another program waits for the operator")
            return
        waiting = Waiting(step.call.call_id, kind, time.time() + self._input_timeout_s)
        self.operator_request = request = self._ask_operator(step, waiting)
        try:
            await request.wait()
        finally:
            request.decide(Decision(False, "its program has ended"))
            self.operator_request = None
        request.apply()
        self._reporter.wait_for(Wait.CALL)
        if step.result is None:
            self._calls.check_again(step, await self.toolbox())

    async def _run(self, step: PlanStep) -> CallResult:
        if step.result is None:
            self._calls.start([step], ROUND, early=False)
        await step.ended.wait()
        assert step.result
        return step.result
