"""One decision of the planner, and the running of its calls."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.builtin_tools import ASK_USER, DECLINE, FIND_ROUTINES
from robonix_pilot.core.calls import BEHIND_A_WAIT, Call
from robonix_pilot.core.dispatch.schedule import next_group
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.events import Planned
from robonix_pilot.core.planner import Calls, Declined, Done, Planner, PlanResult, Step, TryAgain
from robonix_pilot.core.state.conditions import Readings
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.tools.toolbox import Toolbox
from robonix_pilot.core.turn.news import News
from robonix_pilot.core.turn.operator import OperatorRequest
from robonix_pilot.core.turn.proposal import INVALID, Proposal
from robonix_pilot.core.turn.turn_state import TurnState


class Round:
    """However `play` ends, `close` then ends each call or makes it a job."""

    def __init__(self, turn: TurnState, number: int) -> None:
        self.declined = ""  # the reason, if the planner has declined
        self._turn = turn
        self._dispatcher = turn.dispatcher
        self._number = number
        self._proposal = Proposal(turn)
        self._restored: OperatorRequest | None = None
        self._played = False

    @property
    def steps(self) -> list[PlanStep]:
        return self._proposal.steps

    @property
    def has_news(self) -> bool:
        """Whether the planner must hear of it now. If only a job is left, its end is the news."""
        ended = [step for step in self.steps if step.result is not None or step.instruction]
        routine = all(step.succeeded and step.has_side_effects for step in ended)
        waits = routine and len(ended) < len(self.steps)
        return bool(self.steps) and not (self.declined or waits)

    def restore(self, call: Call, waiting: Waiting) -> None:
        """Take up a call that an earlier process left waiting for an operator."""
        self._restored = self._turn.calls.restore(call, waiting)
        self.steps.append(self._restored.step)

    def on_call_ended(self) -> None:
        self._proposal.start_early()

    async def play(self, planner: Planner, news: News) -> Calls | Done | TryAgain:
        if self._restored:
            await self._play_restored(self._restored)
            return Calls()
        decision = await self._turn.interrupt.guard(self._decide(planner, news))
        if isinstance(decision, Calls):
            self._turn.reporter.say(decision.text)
            self._turn.reporter.emit(Planned(self._number, tuple(s.record for s in self.steps)))
            await self._carry_out()
        self._played = not isinstance(decision, TryAgain)
        return decision

    async def close(self, cause: str, *, steered: bool) -> None:
        self._proposal.is_open = False
        self._skip_unstarted(cause)
        for step in self.steps:
            if step.running and step.began and steered:
                step.make_job()
            elif not (step.is_job and step.began):
                step.cancel(cause)
            if not (self._played or step.began):  # the planner had no chance to see it through
                step.cause = Cause.WITHDRAWN
        for step in self.steps:
            if step.cancel_reason and not steered:
                await step.ended.wait()

    async def _decide(self, planner: Planner, news: News) -> Calls | Done | TryAgain:
        await news.read_instructions()
        toolbox, readings = await self._look_around(planner)
        self._turn.reporter.offer(toolbox, self._dispatcher.toolboxes.problems)
        self._proposal = proposal = Proposal(self._turn, self._number, toolbox)
        searches = [s for s in self._turn.calls.steps if s.is_tool(FIND_ROUTINES.contract_id)]
        words = [step.call.arguments["words"] for step in searches if step.succeeded]
        tools, rules = toolbox.shown([news.task, *words])
        told = replace(news.take(), tools=tools, rules=rules, readings=readings)
        decision: PlanResult = await planner.plan(told, proposal)
        if not proposal.is_open:
            raise asyncio.CancelledError
        if not isinstance(decision, PlanResult):
            raise TypeError(f"a planner has returned {decision!r:.100}, which is no PlanResult")
        if isinstance(decision, Declined):
            decision = Calls([Step(DECLINE.contract_id, {"reason": decision.reason or "No."})])
        if isinstance(decision, Calls | Done) and decision.text and not proposal.has_text:
            proposal.write(decision.text)
        proposal.is_open = False
        if isinstance(decision, TryAgain):
            return decision
        for step in decision.steps if isinstance(decision, Calls) else ():
            proposal.add(step)
        return Calls(text=decision.text) if proposal.steps else Done(sanitize(decision.text))

    async def _look_around(self, planner: Planner) -> tuple[Toolbox, Readings]:
        calls, state = self._turn.calls, self._dispatcher.state
        if not (planner.needs_readings and state.sources):
            return await calls.toolbox(), {}
        return await asyncio.gather(calls.toolbox(), state.glance())

    async def _play_restored(self, request: OperatorRequest) -> None:
        await self._run([request.step], last=True)
        if not (request.decision and request.decision.granted):
            # To plan again now would take up, unasked, a task from before the restart.
            message = f"interrupted: the pilot restarted, and {request.step.record.detail}"
            raise TaskError(ErrorCode.INTERRUPTED, message)
        self._played = True

    async def _carry_out(self) -> None:
        if self._proposal.invalid:
            self._skip_unstarted(INVALID)
        remaining = list(self.steps)
        while remaining:
            first = remaining[0]
            if first.result is None and _needs_operator(first):
                for later in remaining[1:]:  # after a restart, nobody would know of them
                    later.skip(BEHIND_A_WAIT)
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
        may_be_job = (last or first.traits.read_only) and not self._proposal.invalid
        if first.traits.background and may_be_job:
            first.make_job()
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

    def _skip_unstarted(self, reason: str) -> None:
        for step in self.steps:
            if not step.dispatched:
                step.skip(reason)


def _needs_operator(step: PlanStep) -> bool:
    return step.traits.waits_for_approval or step.is_tool(ASK_USER.contract_id)
