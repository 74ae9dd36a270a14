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
from robonix_pilot.core.dispatch.step import Step
from robonix_pilot.core.events import Planned
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.messages import BEHIND_A_WAIT, Origin, ToolMessage, UserMessage
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT
from robonix_pilot.core.turn.draft import INVALID, Draft, start
from robonix_pilot.core.turn.hold import Decision, Hold
from robonix_pilot.core.turn.planner import Planner
from robonix_pilot.core.turn.scope import Scope


class Round:
    """However `play` ends, `close` then gives each call its one result in the history."""

    def __init__(
        self, scope: Scope, planner: Planner, number: int, changed: Callable[[Step], None]
    ) -> None:
        self.hold: Hold | None = None
        self._scope = scope
        self._planner = planner
        self._number = number
        self._changed = changed
        self._wake = asyncio.Event()
        self.draft = Draft(scope, number, self._on_change)
        self.steps = self.draft.steps

    def restore(self, records: Sequence[CallRecord], waiting: Waiting) -> None:
        """Take up the unanswered calls of a stored reply, the first of which waits."""
        for record in records:
            step = Step(record.call, Traits(), self._on_change)
            self._scope.steps[record.call.call_id] = step
            self.steps.append(step)
        self.draft.stored = True
        self._hold(self.steps[0], waiting)

    async def play(self) -> None:
        if self.hold:
            await self._follow(self.hold)
            if not (self.hold.decision and self.hold.decision.granted):
                # To plan again now would take up, unasked, a task from before the restart.
                message = f"interrupted: the pilot restarted, and {self.steps[0].record.detail}"
                raise TaskError(ErrorCode.INTERRUPTED, message)
            return
        await self.draft.write(self._planner)
        self._scope.say(self.draft.text)
        if self.steps:
            self._scope.emit(Planned(self._number, tuple(step.record for step in self.steps)))
            await self._carry_out()

    async def close(self, cause: str, *, steered: bool, resending: bool) -> list[Step]:
        """Returns the steps that go on as jobs, whose outcomes the history is still owed."""
        if self.hold:
            self.hold.apply()
            self.hold.decide(Decision(False, cause))
        self._skip_unstarted(cause)
        for step in self.steps:
            if step.running and step.record.started and steered:
                step.become_job()
            elif not (step.is_job and step.record.started):
                step.cancel(cause)
        for step in self.steps:
            if step.cancel_reason and not steered:
                await step.ended.wait()

        if not self.draft.stored:
            began = [step for step in self.steps if step.record.started]
            if any(not (resending and step.traits.read_only) for step in began):
                self.draft.store()
        self._answer(self.steps)
        for step in self.steps:
            if step.result and step.result.images and self.draft.stored:
                images = step.result.images
                text = f"{PILOT}Picture: {caption(images)}."
                self._scope.show(UserMessage(text, Origin.FRAME, images))
        return [step for step in self.steps if step.result is None]

    async def _carry_out(self) -> None:
        if self.draft.invalid:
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

    async def _run(self, group: Sequence[Step], *, last: bool) -> None:
        first = group[0]
        # A later call waits for the real success of a side effect, so only the last can be a job.
        if first.traits.background and (last or first.traits.read_only) and not self.draft.invalid:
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

    async def _ask_operator(self, step: Step, kind: Wait) -> None:
        try:
            if kind is Wait.APPROVAL:
                self._scope.gate.check(step)  # nobody is asked to approve what cannot run
        except RefusedError as refusal:
            step.reject(str(refusal))
            return
        self._answer(self.steps[: self.steps.index(step)])
        expires = time.time() + self._scope.parts.turn.input_timeout_s
        await self._follow(self._hold(step, Waiting(step.call.call_id, kind, expires)))

    def _hold(self, step: Step, waiting: Waiting) -> Hold:
        for later in self.steps[self.steps.index(step) + 1 :]:
            later.skip(BEHIND_A_WAIT)
        self.hold = Hold(self._scope, step, waiting)
        return self.hold

    async def _follow(self, hold: Hold) -> None:
        await self._scope.interrupt.guard(hold.wait())
        hold.apply()
        step = hold.step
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

    def _answer(self, steps: Sequence[Step]) -> None:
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

    def _on_change(self, step: Step) -> None:
        self._wake.set()
        self._changed(step)


def _needs_operator(step: Step) -> Wait | None:
    if step.builtin and step.call.name == ASK_USER.contract_id:
        return Wait.ANSWER
    return Wait.APPROVAL if step.traits.waits_for_approval else None
