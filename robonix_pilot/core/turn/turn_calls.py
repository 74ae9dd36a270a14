"""Every call of one turn. To the call path, this is their `Caller`."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from robonix_pilot.core.calls import Call, CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject, Traits
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import NO_ROUND, Cause, Eyes, PlanStep
from robonix_pilot.core.events import Body, CallChanged, Planned
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.planner import Goal
from robonix_pilot.core.policy.rules import Target
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import Wait
from robonix_pilot.core.text import shorten
from robonix_pilot.core.tools.toolbox import Resolved, Toolbox
from robonix_pilot.core.turn.operator import Operator, OperatorRequest
from robonix_pilot.core.turn.pausing import STALE, Pausing
from robonix_pilot.core.turn.replay import Replay
from robonix_pilot.core.turn.reporter import TurnReporter

RESULT_BUDGET_CHARS = 1_000_000  # of all the results in a task's final status
OLD_RESULT_CHARS = 400


@dataclass(frozen=True)
class Course:
    """What lets a task go on, after a pause or after a restart."""

    pausing: Pausing
    replay: Replay
    earlier: Sequence[CallRecord]  # the calls that an earlier process has made


class OwnTools(Protocol):
    """What the pilot serves itself."""

    @property
    def looking(self) -> Eyes: ...

    async def serve(self, calls: TurnCalls, step: PlanStep) -> CallResult: ...


class TurnCalls:
    def __init__(
        self,
        dispatcher: Dispatcher,
        reporter: TurnReporter,
        operator: Operator,
        course: Course,
        tools: OwnTools,
        on_change: Callable[[PlanStep], None],
    ) -> None:
        self.session_id, self.turn_id = reporter.session_id, reporter.turn_id
        self.dispatcher = dispatcher
        self.files = dispatcher.toolboxes.files  # a reload does not take them away
        self.operator = operator
        self.steps: list[PlanStep] = []
        self.goals: dict[PlanStep, Goal] = {}  # of each `achieve` that has set out
        self.earlier = course.earlier
        self.pausing, self._replay = course.pausing, course.replay
        self.vetoed: set[str] = set()  # what an operator cancelled since the last instruction
        self._reporter = reporter
        self.eyes = tools.looking
        self._serve = tools.serve
        self._on_change = on_change
        self._changed = asyncio.Event()
        self._in_no_reply: set[PlanStep] = set()

    # What the call path needs.

    @property
    def auth_token(self) -> str:
        return self._reporter.auth_token

    @property
    def task_ids(self) -> list[str]:
        return self._reporter.task_ids

    def emit(self, body: Body) -> None:
        self._reporter.emit(body)

    def on_change(self, step: PlanStep) -> None:
        self.emit(CallChanged(step.record))
        if step.result is not None:
            self.operator.on_ended(step)
            if step.cause is Cause.VETOED:
                self.vetoed.add(str(step.call))
        self._changed.set()
        self.pausing.on_change(step)
        self._on_change(step)

    async def ask_approval(self, step: PlanStep) -> None:
        await self.ask_operator(step, Wait.APPROVAL)

    async def wait_for_turn(self, step: PlanStep) -> bool:
        waited = await self.pausing.wait_for_parts(step)
        if self.pausing.is_stale(step):
            step.cause = Cause.PAUSED
            step.skip(STALE)
        elif step.running and (drive := self.pausing.way_back(step)):
            back = await self.run(await self.resolve(drive.call.name, drive.call.arguments), step)
            if back.outcome is not CallState.SUCCEEDED:
                raise RefusedError(f"the robot did not get back to where it was: {back.text}")
        return waited

    async def serve(self, step: PlanStep) -> CallResult:
        return await self._serve(self, step)

    # What the turn needs.

    def add(self, resolved: Resolved, parent: PlanStep | None = None) -> PlanStep:
        """The caller then has to `reject_if_refused` it. One from before a restart has ended."""
        step = PlanStep(resolved.call, resolved.target, self, parent)
        step.record = replace(step.record, path=self._replay.path_for(step))
        self.steps.append(step)
        self._replay.answer(step)
        return step

    def reject_if_refused(self, step: PlanStep, resolved: Resolved) -> None:
        if resolved.refusal:
            step.reject(resolved.refusal)
        elif str(step.call) in self.vetoed:
            cause = "an operator cancelled this call; only the user can ask again"
            step.reject(RefusedError(cause))

    async def toolbox(self) -> Toolbox:
        """Raises TaskError."""
        return await self.dispatcher.toolboxes.get(self.files)

    async def resolve(self, name: str, arguments: JsonObject) -> Resolved:
        toolbox = await self.toolbox()
        return toolbox.resolve(name, json.dumps(arguments, ensure_ascii=False))

    def start(self, resolved: Resolved, parent: PlanStep | None = None) -> PlanStep:
        """Start a call that is in no reply of the planner."""
        step = self.add(resolved, parent)
        self._in_no_reply.add(step)
        self.emit(Planned(NO_ROUND, (step.record,)))
        self.reject_if_refused(step, resolved)
        if step.result is None:
            self.dispatcher.start([step])
        return step

    async def run(self, resolved: Resolved, parent: PlanStep) -> CallResult:
        step = self.start(resolved, parent)
        await step.ended.wait()
        assert step.result
        return step.result

    def restore(self, call: Call, waiting: Waiting) -> OperatorRequest:
        """A call that an earlier process left waiting. It is resolved once it is approved."""
        traits = Traits(needs_approval=waiting.kind is Wait.APPROVAL)
        capability = Capability(call.provider_id, call.contract_id, "", {}, traits)
        step = self.add(Resolved(call, Target(call.name, capability)))
        return self.operator.open(step, waiting, survives_restart=True)

    async def ask_operator(self, step: PlanStep, kind: Wait) -> str:
        """A program or a routine is never resumed, so its request ends with the process."""
        alone = step not in self._in_no_reply and not self.open_routines()
        return await self.operator.ask(step, kind, survives_restart=alone)

    def open_routines(self) -> list[PlanStep]:
        """Those whose instruction the planner is carrying out."""
        return [step for step in self.steps if step.instruction and step.running]

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def cancel_all(self, reason: str) -> None:
        for step in list(self.steps):
            step.cancel(reason)

    async def ended(self) -> None:
        await self.until(lambda: not any(step.running for step in self.steps))

    def records(self) -> tuple[CallRecord, ...]:
        """Of each try. The oldest results are shortened if all would not fit in one message."""
        own = (record for step in self.steps for record in (*step.tries, step.record))
        by_id = {record.call.call_id: record for record in (*self.earlier, *own)}
        records, room = [], RESULT_BUDGET_CHARS
        for record in reversed(by_id.values()):
            room -= len(record.detail)
            detail = record.detail if room >= 0 else shorten(record.detail, OLD_RESULT_CHARS)
            records.append(record if room >= 0 else replace(record, detail=detail))
        return tuple(reversed(records))
