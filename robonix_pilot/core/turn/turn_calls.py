"""Every call of one turn."""

from __future__ import annotations

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from robonix_pilot.core.builtin_tools import PROVIDER
from robonix_pilot.core.calls import Call, CallRecord, CallResult
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.context.toolbox import (
    MalformedError,
    Toolbox,
    canonical_arguments,
    safe_name,
)
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.core.turn.reporter import TurnReporter

OnChange = Callable[[PlanStep], None]


class TurnCalls:
    serve: Callable[[PlanStep], Awaitable[CallResult]]  # the pilot's own tools

    def __init__(self, dispatcher: Dispatcher, reporter: TurnReporter, json_depth: int) -> None:
        self.dispatcher = dispatcher
        self.steps: dict[str, PlanStep] = {}  # by call id
        self.vetoed: set[str] = set()  # what an operator cancelled since the last instruction
        self._reporter = reporter
        self._json_depth = json_depth

    def propose(
        self, written: ToolCall, toolbox: Toolbox, on_change: OnChange, problem: str = ""
    ) -> tuple[PlanStep, RefusedError | None]:
        """Check a call as a planner or a program wrote it. The caller then has to `reject` it."""
        found, refusal = toolbox.find(written.name), None
        provider, contract = (found.provider_id, found.contract_id) if found else ("", "")
        call = Call(secrets.token_hex(6), safe_name(written.name), provider, contract, "{}")
        try:
            if problem:
                raise MalformedError(problem)
            schema = found.schema if found else {}
            arguments = canonical_arguments(written.arguments, schema, self._json_depth)
            call = replace(call, arguments_json=arguments)
            toolbox.check(replace(call, name=written.name))
            if str(call) in self.vetoed:
                raise RefusedError("an operator cancelled this call; only the user can ask again")
        except RefusedError as error:
            refusal = error
        composite = bool(found and found.then)
        served = composite or toolbox.is_builtin(written.name)
        traits = found.traits if found else Traits()
        return self.plan(call, traits, on_change, builtin=served, composite=composite), refusal

    def plan(
        self,
        call: Call,
        traits: Traits,
        on_change: OnChange,
        *,
        builtin: bool = False,
        composite: bool = False,
    ) -> PlanStep:
        step = PlanStep(CallRecord(call), traits, self._reporter, on_change, builtin, composite)
        self.steps[call.call_id] = step
        return step

    def restore(self, call: Call, on_change: OnChange) -> PlanStep:
        """A call of an earlier process. It gets its traits in `check_again`."""
        builtin = call.provider_id == PROVIDER and "/" not in call.contract_id
        return self.plan(call, Traits(), on_change, builtin=builtin)

    def reject(self, step: PlanStep, refusal: RefusedError) -> None:
        self.dispatcher.reject(step, str(refusal), malformed=isinstance(refusal, MalformedError))

    def check_again(self, step: PlanStep, toolbox: Toolbox) -> None:
        """After an approval: much may have changed since it was checked."""
        try:
            self.dispatcher.update(step, toolbox.check(step.call))
        except RefusedError as refusal:
            self.reject(step, refusal)

    def start(self, steps: Sequence[PlanStep], round_: int, *, early: bool) -> None:
        """The pilot's own tools run here, and the rest go out as one batch."""
        for step in steps:
            if step.builtin:
                self.dispatcher.serve(step, partial(self.serve, step), early=early)
        if remote := [step for step in steps if not step.builtin]:
            self.dispatcher.send(remote, round_, early=early)

    def cancel_all(self, reason: str) -> None:
        for step in list(self.steps.values()):
            self.dispatcher.cancel(step, reason)

    async def ended(self) -> None:
        for step in list(self.steps.values()):
            if step.running:
                await step.ended.wait()
