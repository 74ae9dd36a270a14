"""One attempt at a reply, and the running of its calls."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence

from robonix_pilot.core.builtin_tools import DECLINE
from robonix_pilot.core.calls import CallRecord, CallResult, CallState
from robonix_pilot.core.context.pictures import caption
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.schedule import next_group
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Planned
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.messages import BEHIND_A_WAIT, Origin, ToolMessage, UserMessage
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT
from robonix_pilot.core.turn.operator_request import Decision, OperatorRequest, needs_operator
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.streaming_reply import INVALID, StreamingReply
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.waits import Interrupt


class Round:
    """However `play` ends, `close` then gives each call its one result in the history."""

    def __init__(
        self,
        transcript: Transcript,
        reporter: TurnReporter,
        pictures: TurnPictures,
        calls: TurnCalls,
        planning: Planning,
        interrupt: Interrupt,
        options: TurnOptions,
        number: int,
        on_change: Callable[[PlanStep], None],
        *,
        new_reply: Callable[[int, Callable[[PlanStep], None]], StreamingReply],
        ask_operator: Callable[[PlanStep, Waiting], OperatorRequest],
    ) -> None:
        self.operator_request: OperatorRequest | None = None
        self.declined = ""  # the reason, if the planner has called `decline`
        self.reply = new_reply(number, self._on_change)
        self.steps = self.reply.steps
        self._transcript = transcript
        self._reporter = reporter
        self._pictures = pictures
        self._calls = calls
        self._dispatcher = calls.dispatcher
        self._planning = planning
        self._interrupt = interrupt
        self._options = options
        self._number = number
        self._changed = on_change
        self._new_operator_request = ask_operator
        self._wake = asyncio.Event()

    @property
    def has_news(self) -> bool:
        """Whether the planner must hear of it now. If only a job is left, its end is the news."""
        ended = [step for step in self.steps if step.result is not None]
        routine = all(step.succeeded and step.has_side_effects for step in ended)
        waits = routine and len(ended) < len(self.steps)
        return bool(self.steps) and not (self.declined or waits)

    def restore(self, records: Sequence[CallRecord], waiting: Waiting) -> None:
        """Take up the unanswered calls of a stored reply, the first of which waits."""
        self.steps += [self._calls.restore(one.call, self._on_change) for one in records]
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
        await self.reply.write(self._planning)
        if self.steps:
            self._reporter.say(self.reply.text)
            self._reporter.emit(Planned(self._number, tuple(step.record for step in self.steps)))
            await self._carry_out()

    async def close(self, cause: str, *, steered: bool, resending: bool) -> list[PlanStep]:
        """Returns the steps that go on as jobs, whose outcomes the history is still owed."""
        if self.operator_request:
            self.operator_request.apply()
            self.operator_request.decide(Decision(False, cause))
        self._skip_unstarted(cause)
        for step in self.steps:
            if step.running and step.record.started and steered:
                self._dispatcher.make_job(step)
            elif not (step.is_job and step.record.started):
                self._dispatcher.cancel(step, cause)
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
                self._pictures.show(UserMessage(text, Origin.FRAME, images))
        return [step for step in self.steps if step.result is None]

    async def _carry_out(self) -> None:
        if self.reply.invalid:
            self._skip_unstarted(INVALID)
        remaining = list(self.steps)
        while remaining:
            first = remaining[0]
            if first.result is None and (kind := needs_operator(first)):
                await self._ask_operator(first, kind)
                return
            group = next_group(remaining, sequential=self._options.sequential)
            del remaining[: len(group)]
            await self._run(group, last=not remaining)
            if first.builtin and first.call.name == DECLINE.contract_id and first.succeeded:
                self.declined = first.call.arguments["reason"]
                self._reporter.say(self.declined)
                self._skip_unstarted("the task was declined")
            for step in group:
                if step.failed:
                    self._skip_unstarted(
                        f"{step.call.name} before it ended as {step.record.state.value}"
                    )

    async def _run(self, group: Sequence[PlanStep], *, last: bool) -> None:
        first = group[0]
        # A later call waits for the real success of a side effect, so only the last can be a job.
        if first.traits.background and (last or first.traits.read_only) and not self.reply.invalid:
            self._dispatcher.make_job(first)
        if any(step.result is None for step in group):
            self._reporter.wait_for(Wait.CALL)
        while open_ := [
            s for s in group if s.result is None and not (s.is_job and s.record.started)
        ]:
            self._wake.clear()
            if not self._interrupt.fired:
                self._calls.start([s for s in open_ if not s.dispatched], self._number, early=False)
            await self._interrupt.guard(self._wake.wait())

    async def _ask_operator(self, step: PlanStep, kind: Wait) -> None:
        try:
            if kind is Wait.APPROVAL:
                self._dispatcher.check(step)  # nobody is asked to approve what cannot run
        except RefusedError as refusal:
            self._dispatcher.reject(step, str(refusal))
            return
        self._answer(self.steps[: self.steps.index(step)])
        expires, expect = time.time() + self._options.input_timeout_s, self._reporter.lead.expect
        waiting = Waiting(step.call.call_id, kind, expires, expect.text if expect else "")
        await self._follow(self._request_operator(step, waiting))

    def _request_operator(self, step: PlanStep, waiting: Waiting) -> OperatorRequest:
        for later in self.steps[self.steps.index(step) + 1 :]:
            self._dispatcher.skip(later, BEHIND_A_WAIT)
        self.operator_request = self._new_operator_request(step, waiting)
        return self.operator_request

    async def _follow(self, operator_request: OperatorRequest) -> None:
        await self._interrupt.guard(operator_request.wait())
        operator_request.apply()
        step = operator_request.step
        if step.result is None:  # approved
            self._calls.check_again(step, await self._planning.toolbox())
            await self._run([step], last=True)

    def _skip_unstarted(self, reason: str) -> None:
        for step in self.steps:
            if not step.dispatched:
                self._dispatcher.skip(step, reason)

    def _answer(self, steps: Sequence[PlanStep]) -> None:
        """Write the results of these steps to the history, unless they are there already."""
        transcript = self._transcript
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
