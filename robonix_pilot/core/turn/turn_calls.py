"""Every call of one turn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from robonix_pilot.core.calls import Call, CallRecord
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.turn.builtin_calls import BuiltinTools
from robonix_pilot.core.turn.reporter import TurnReporter


class TurnCalls:
    def __init__(self, dispatcher: Dispatcher, reporter: TurnReporter, tools: BuiltinTools) -> None:
        self.dispatcher = dispatcher
        self.steps: dict[str, PlanStep] = {}  # by call id
        self.vetoed: set[str] = set()  # what an operator cancelled since the last instruction
        self._reporter = reporter
        self._tools = tools

    def plan(
        self,
        call: Call,
        traits: Traits,
        on_change: Callable[[PlanStep], None],
        *,
        builtin: bool = False,
    ) -> PlanStep:
        step = PlanStep(CallRecord(call), traits, self._reporter, on_change, builtin)
        self.steps[call.call_id] = step
        return step

    def start(self, steps: Sequence[PlanStep], round_: int, *, early: bool) -> None:
        """The pilot's own tools run here, and the rest go out as one batch."""
        for step in steps:
            if step.builtin:
                self.dispatcher.serve(
                    step, partial(self._tools.serve, step, self.steps), early=early
                )
        if remote := [step for step in steps if not step.builtin]:
            self.dispatcher.send(remote, round_, early=early)

    def cancel_all(self, reason: str) -> None:
        for step in list(self.steps.values()):
            self.dispatcher.cancel(step, reason)

    async def ended(self) -> None:
        for step in list(self.steps.values()):
            if step.running:
                await step.ended.wait()
