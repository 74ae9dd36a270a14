"""One attempt at a reply, and the running of its calls."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence

from robonix_pilot.core.builtin_tools import ASK_USER
from robonix_pilot.core.calls import CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.context.pictures import caption
from robonix_pilot.core.dispatch.schedule import next_group
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Planned
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.messages import BEHIND_A_WAIT, Origin, ToolMessage, UserMessage
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT
from robonix_pilot.core.turn.operator_request import Decision, OperatorRequest
from robonix_pilot.core.turn.planner import Planner
from robonix_pilot.core.turn.scope import Scope
from robonix_pilot.core.turn.streaming_reply import INVALID, StreamingReply, start


class Round:
    """However `play` ends, `close` then gives each call its one result in the history."""

    def __init__(
        self, scope: Scope, planner: Planner, number: int, changed: Callable[[PlanStep], None]
    ) -> None:
        self.operator_request: OperatorRequest | None = None
        self._scope = scope
        self._planner = planner
        self._number = number
        self._changed = changed
        self._wake = asyncio.Event()
        self.reply = StreamingReply(scope, number, self._on_change)
        self.steps = self.reply.steps

    def restore(self, records: Sequence[CallRecord], waiting: Waiting) -> None:
        """Take up the unanswered calls of a stored reply, the first of which waits."""
        for record in records:
            step = PlanStep(record.call, Traits(), self._on_change)
            self._scope.steps[record.call.call_id] = step
            self.steps.append(step)
        self.reply.stored = True
        self._request_operator(self.steps[0], waiting)

    async def play(self) -> None:
        if self.operator_request:
            await self._follow(self.operator_request)
            if not (self.operator_request.decision and self.operator_request.decision.granted):
                # To plan again now would take up, unasked, a task from before the restart.
                message = f"interrupted: the pilot restarted, and {self.steps[0].record.detail}"
                raise TaskError(ErrorCode.INTERRUPTED, message)
            return
        await self.reply.write(self._planner)
        self._scope.say(self.reply.text)
        if self.steps:
            self._scope.emit(Planned(self._number, tuple(step.record for step in self.steps)))
            await self._carry_out()

    async def close(self, cause: str, *, steered: bool, resending: bool) -> list[PlanStep]:
        """Returns the steps that go on as jobs, whose outcomes the history is still owed."""
        if self.operator_request:
            self.operator_request.apply()
            self.operator_request.decide(Decision(False, cause))
        self._skip_unstarted(cause)
        for step in self.steps:
            if step.running and step.record.started and steered:
                step.become_job()
            elif not (step.is_job and step.record.started):
                step.cancel(cause)
        for step in self.steps:
            if step.cancel_reason and not steered:
                await step.ended.wait()

        if not self.reply.stored:
            began = [step for step in self.steps if step.record.started]
            if any(not (resending and step.traits.read_only) for step in began):
                self.reply.store()
        self._answer(self.steps)
        for step in self.steps:
            if step.result and step.result.images and self.reply.stored:
                images = step.result.images
                text = f"{PILOT}Picture: {caption(images)}."
                self._scope.show(UserMessage(text, Origin.FRAME, images))
        return [step for step in self.steps if step.result is None]

    async def _carry_out(self) -> None:
        if self.reply.invalid:
            self._skip_unstarted(INVALID)
        remaining = list(self.steps)
        while remaining:
            first = remaining[0]
            if first.result is None and (kind := _needs_operator(first)):
                await self._ask_operator(first, kind)
                return
            group = next_group(remaining, sequential=self._scope.parts.turn.sequential)
            del remaining[: len(group)]
            await self._run(group, last=not remaining)
            for step in group:
                if step.failed:
                    self._skip_unstarted(
                        f"{step.call.name} before it ended as {step.record.state.value}"
                    )

    async def _run(self, group: Sequence[PlanStep], *, last: bool) -> None:
        first = group[0]
        # A later call waits for the real success of a side effect, so only the last can be a job.
        if first.traits.background and (last or first.traits.read_only) and not self.reply.invalid:
            first.become_job()
        if any(step.result is None for step in group):
            self._scope.wait_for(Wait.CALL)
        while open_ := [
            s for s in group if s.result is None and not (s.is_job and s.record.started)
        ]:
            self._wake.clear()
            if not self._scope.interrupt.fired:
                start(self._scope, [s for s in open_ if s.halt is None], self._number, early=False)
            await self._scope.interrupt.guard(self._wake.wait())

    async def _ask_operator(self, step: PlanStep, kind: Wait) -> None:
        try:
            if kind is Wait.APPROVAL:
                self._scope.gate.check(step)  # nobody is asked to approve what cannot run
        except RefusedError as refusal:
            step.reject(str(refusal))
            return
        self._answer(self.steps[: self.steps.index(step)])
        expires = time.time() + self._scope.parts.turn.input_timeout_s
        await self._follow(self._request_operator(step, Waiting(step.call.call_id, kind, expires)))

    def _request_operator(self, step: PlanStep, waiting: Waiting) -> OperatorRequest:
        for later in self.steps[self.steps.index(step) + 1 :]:
            later.skip(BEHIND_A_WAIT)
        self.operator_request = OperatorRequest(self._scope, step, waiting)
        return self.operator_request

    async def _follow(self, operator_request: OperatorRequest) -> None:
        await self._scope.interrupt.guard(operator_request.wait())
        operator_request.apply()
        step = operator_request.step
        if step.result is None:  # approved; much may have changed since it was checked
            toolbox = await self._scope.interrupt.guard(self._planner.toolbox())
            try:
                step.traits = toolbox.check(step.call).traits
            except RefusedError as refusal:
                step.reject(str(refusal))
            await self._run([step], last=True)

    def _skip_unstarted(self, reason: str) -> None:
        for step in self.steps:
            if step.halt is None:
                step.skip(reason)

    def _answer(self, steps: Sequence[PlanStep]) -> None:
        """Write the results of these steps to the history, unless they are there already."""
        transcript = self._scope.transcript
        by_id = {step.call.call_id: step for step in steps}
        for call in transcript.unanswered():
            if step := by_id.get(call.call_id):
                result = step.result or CallResult(
                    CallState.PENDING, f"job {call.call_id} is running"
                )
                transcript.append(
                    ToolMessage(call.id, call.call_id, call.name, result.outcome, result.text)
                )

    def _on_change(self, step: PlanStep) -> None:
        self._wake.set()
        self._changed(step)


def _needs_operator(step: PlanStep) -> Wait | None:
    if step.builtin and step.call.name == ASK_USER.contract_id:
        return Wait.ANSWER
    return Wait.APPROVAL if step.traits.waits_for_approval else None
