"""One attempt at a reply, and the running of its calls."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.builtin_tools import ASK_USER, DECLINE
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.context.pictures import caption
from robonix_pilot.core.dispatch.schedule import next_group
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Planned
from robonix_pilot.core.messages import BEHIND_A_WAIT, Origin, ToolMessage, UserMessage
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT
from robonix_pilot.core.turn.context import TurnContext
from robonix_pilot.core.turn.operator import OperatorRequest
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.streaming_reply import INVALID, StreamingReply

CARRY_OUT = "Nothing is done yet. Now carry this out: {}"


class Round:
    """However `play` ends, `close` then gives each call its one result in the history."""

    def __init__(self, turn: TurnContext, planning: Planning, number: int) -> None:
        self.declined = ""  # the reason, if the planner has called `decline`
        self.reply = StreamingReply(turn, number)
        self.steps = self.reply.steps
        self._turn = turn
        self._dispatcher = turn.calls.dispatcher
        self._planning = planning
        self._number = number
        self._restored: OperatorRequest | None = None
        self._played = False

    @property
    def has_news(self) -> bool:
        """Whether the planner must hear of it now. If only a job is left, its end is the news."""
        ended = [step for step in self.steps if step.result is not None or step.instruction]
        routine = all(step.succeeded and step.has_side_effects for step in ended)
        waits = routine and len(ended) < len(self.steps)
        return bool(self.steps) and not (self.declined or waits)

    def restore(self, records: Sequence[CallRecord], waiting: Waiting) -> None:
        """Take up the unanswered calls of a stored reply, the first of which waits."""
        steps, self._restored = self._turn.calls.restore([one.call for one in records], waiting)
        self.steps += steps
        self.reply.stored = True
        self._skip_after(steps[0])

    async def play(self) -> None:
        if self._restored:
            await self._run([self._restored.step], last=True)
            if not (self._restored.decision and self._restored.decision.granted):
                # To plan again now would take up, unasked, a task from before the restart.
                message = f"interrupted: the pilot restarted, and {self.steps[0].record.detail}"
                raise TaskError(ErrorCode.INTERRUPTED, message)
        else:
            await self.reply.write(self._planning)
            if self.steps:
                self._turn.reporter.say(self.reply.text)
                self._turn.reporter.emit(Planned(self._number, tuple(s.record for s in self.steps)))
                await self._carry_out()
        self._played = True

    async def close(self, cause: str, *, steered: bool, resending: bool) -> list[PlanStep]:
        """Returns the steps that go on as jobs, whose outcomes the history is still owed."""
        self._skip_unstarted(cause)
        for step in self.steps:
            if step.running and step.began and steered:
                self._dispatcher.make_job(step)
            elif not (step.is_job and step.began):
                self._dispatcher.cancel(step, cause)
            if not (self._played or step.began):  # the planner had no chance to see it through
                self._dispatcher.withdraw(step)
        for step in self.steps:
            if step.cancel_reason and not steered:
                await step.ended.wait()

        if not self.reply.stored:
            began = [step for step in self.steps if step.began]
            if any(not (resending and step.traits.read_only) for step in began):
                self.reply.store()
        self._answer(self.steps)
        for step in self.steps:
            if step.result and step.result.images and self.reply.stored:
                images = step.result.images
                text = f"{PILOT}Picture: {caption(images)}."
                self._turn.pictures.show(UserMessage(text, Origin.FRAME, images))
        return [step for step in self.steps if step.result is None and not step.instruction]

    async def _carry_out(self) -> None:
        if self.reply.invalid:
            self._skip_unstarted(INVALID)
        remaining = list(self.steps)
        while remaining:
            first = remaining[0]
            if first.result is None and _needs_operator(first):
                # What is in the history by now is what a restart would find.
                self._answer(self.steps[: self.steps.index(first)])
                self._skip_after(first)
                await self._run([first], last=True)
                return
            group = next_group(remaining, sequential=self._turn.options.sequential)
            del remaining[: len(group)]
            await self._run(group, last=not remaining)
            if first.is_tool(DECLINE.contract_id) and first.succeeded:
                self.declined = first.call.arguments["reason"]
                self._turn.reporter.say(self.declined)
                self._skip_unstarted("the task was declined")
            if first.instruction:
                self._skip_unstarted(f"{first.call.name} before it must be carried out first")
            for step in group:
                if step.failed:
                    self._skip_unstarted(
                        f"{step.call.name} before it ended as {step.record.state.value}"
                    )

    async def _run(self, group: Sequence[PlanStep], *, last: bool) -> None:
        first, turn = group[0], self._turn
        # A later call waits for the real success of a side effect, so only the last can be a job.
        if first.traits.background and (last or first.traits.read_only) and not self.reply.invalid:
            self._dispatcher.make_job(first)
        if any(step.result is None for step in group) and not _needs_operator(first):
            turn.reporter.wait_for(Wait.CALL)

        def awaited() -> list[PlanStep]:
            return [s for s in group if s.result is None and not (s.is_job and s.began)]

        def unstarted() -> list[PlanStep]:  # also one whose early start has come to nothing
            return [step for step in awaited() if not step.dispatched]

        while awaited():
            if not turn.interrupt.fired:
                self._dispatcher.start(unstarted(), self._number)
            await turn.interrupt.guard(turn.calls.until(lambda: unstarted() or not awaited()))

    def _skip_after(self, waiting: PlanStep) -> None:
        for later in self.steps[self.steps.index(waiting) + 1 :]:
            self._dispatcher.skip(later, BEHIND_A_WAIT)

    def _skip_unstarted(self, reason: str) -> None:
        for step in self.steps:
            if not step.dispatched:
                self._dispatcher.skip(step, reason)

    def _answer(self, steps: Sequence[PlanStep]) -> None:
        """Write the results of these steps to the history, unless they are there already."""
        transcript = self._turn.transcript
        by_id = {step.id: step for step in steps}
        for call in transcript.unanswered():
            if step := by_id.get(call.call_id):
                transcript.append(ToolMessage(call.id, call.call_id, call.name, *_told(step)))


def _needs_operator(step: PlanStep) -> bool:
    return step.traits.waits_for_approval or step.is_tool(ASK_USER.contract_id)


def _told(step: PlanStep) -> tuple[CallState, str]:
    if step.result:
        return step.result.outcome, step.result.text
    if step.instruction:
        return CallState.SUCCEEDED, CARRY_OUT.format(step.instruction)
    return CallState.PENDING, f"job {step.id} is running"
