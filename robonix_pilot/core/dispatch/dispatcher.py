"""The only way to start a call, whoever makes it, and the only writer of a call's state."""

from __future__ import annotations

import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from robonix_pilot.core.calls import CallRecord, CallResult, CallState
from robonix_pilot.core.dispatch.backends import (
    Backend,
    ExecutorBackend,
    ExecutorLink,
    LocalBackend,
)
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.call_path import CallPath
from robonix_pilot.core.dispatch.guards import CallGuard
from robonix_pilot.core.dispatch.own_calls import PilotsOwnCalls
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR, UnconfirmedStops
from robonix_pilot.core.events import Planned
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.policy.zones import ZoneKeeper
from robonix_pilot.core.ports import Executor
from robonix_pilot.core.state.reader import StateReader
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.tools.toolbox import MalformedError, ToolboxCache
from robonix_pilot.core.waits import Background

NO_ROUND = 0  # of the events of a call that belongs to no reply of the planner

_S = CallState
_UNSENT = {_S.REJECTED, _S.NOT_EXECUTED}
_ENDS = {state for state in CallState if state.final}
TRANSITIONS = {
    _S.PLANNED: {_S.WAITING, _S.RUNNING, _S.PENDING, *_UNSENT},
    _S.WAITING: {_S.RUNNING, _S.PENDING, *_ENDS},  # a question ends here
    # Back to PLANNED after an early start that sent nothing, and on to WAITING for a question.
    _S.RUNNING: {_S.PENDING, _S.PLANNED, _S.WAITING, *_ENDS},
    _S.PENDING: {_S.WAITING, *_ENDS},
}


class Dispatcher:
    """All sessions share it."""

    def __init__(
        self,
        executor: Executor,
        journal: Journal,
        toolboxes: ToolboxCache,
        hooks: CallHooks,
        options: TurnOptions,
        read_stops: Callable[[], Awaitable[None]],
        on_unconfirmed_change: Callable[[], None],
    ) -> None:
        """`read_stops` returns once each stop that has reached this computer has taken effect."""
        self.last_motion = 0.0  # time.monotonic() at which a side effect last ended
        self.background = Background()
        self.journal = journal
        self.toolboxes = toolboxes
        self.hooks = hooks
        self.read_stops = read_stops
        self.unconfirmed = UnconfirmedStops(
            executor, journal, self.background, on_unconfirmed_change
        )
        self.own_calls = PilotsOwnCalls(self, toolboxes)
        self.state = StateReader(self.own_calls, toolboxes, lambda: self.last_motion)
        self._link = ExecutorLink(executor, journal, self.unconfirmed, options)
        self._zones: dict[str, ZoneKeeper] = {}
        self._paths: dict[PlanStep, CallPath] = {}
        self._admitted: set[PlanStep] = set()  # these hold their resources

    # Stopping.

    def cancel(
        self,
        step: PlanStep,
        reason: str,
        *,
        withdrawn: bool = False,
        vetoed: bool = False,
        alone: bool = False,
    ) -> None:
        """Ask a running call to stop. It then ends within a deadline, at worst as UNKNOWN.

        Unless it is cancelled `alone`, the program that made it ends too.
        """
        if step.parent and step.running and not alone:
            self.cancel(step.parent, reason, withdrawn=withdrawn, vetoed=vetoed)
        if not step.running or step.cancel_reason:
            return
        step.cancel_reason, step.withdrawn, step.vetoed = reason, withdrawn, vetoed
        for child in step.children[-1:]:
            self.cancel(child, reason, withdrawn=withdrawn, vetoed=vetoed, alone=True)
        if step.running:
            self._paths[step].cancel(step)

    async def let_cancels_leave(self) -> None:
        await self.unconfirmed.let_cancels_leave()

    def suspend(self, step: PlanStep) -> None:
        """Leave a call that waits for an operator as it is, for the next process."""
        if path := self._release(step):
            path.abandon()
        step.dispatched = False

    def close(self) -> None:
        self.state.close()
        self.background.cancel_all()

    # Starting.

    def running(self) -> list[PlanStep]:
        """The calls of tasks that have been admitted, and have not ended."""
        return [step for step in self._paths if step in self._admitted]

    def start(
        self, steps: Sequence[PlanStep], round_: int = NO_ROUND, *, early: bool = False
    ) -> None:
        """Put resolved calls on the path. Those for the executor go out as one batch."""
        remote = [step for step in steps if not step.is_local]
        for group in filter(None, [remote, *([step] for step in steps if step.is_local)]):
            path = CallPath(self, group, round_, early=early)
            for step in group:
                step.dispatched, self._paths[step] = True, path
        for step in steps:
            if step.parent and (step.parent.cancel_reason or step.parent.result):
                self.cancel(step, "its program has ended", alone=True)

    async def resolve_again(self, step: PlanStep) -> None:
        """After an approval: much may have changed meanwhile. Raises RefusedError."""
        target = (await self.toolboxes.get()).check(step.call)
        step.target = replace(target, guards=target.guards + step.target.guards)

    def guard_for(self, step: PlanStep) -> CallGuard:
        for zone in step.target.guards.zones:
            self._zones.setdefault(zone.text, ZoneKeeper(zone))
        keepers = [self._zones[zone.text] for zone in step.target.guards.zones]
        return CallGuard(step, self.state, self.toolboxes, keepers)

    def backend_for(self, steps: Sequence[PlanStep], round_: int) -> Backend:
        if steps[0].is_local:
            return LocalBackend(steps[0])
        return ExecutorBackend(steps, round_, self._link)

    def check(self, step: PlanStep) -> list[PlanStep]:
        """Raise RefusedError if the call may not start. Returns the jobs that it would replace."""
        if step.has_side_effects and self.unconfirmed.calls:
            cause = f"the robot may still be moving ({self.unconfirmed.describe()})"
            raise RefusedError(f"{cause}, so only read-only tools work. {HOW_TO_CLEAR}")
        problems = [one.message for one in self.toolboxes.problems if not one.of_a_reading]
        if problems and not (step.traits.read_only or step.is_always_usable):
            cause = f"the policy cannot be applied ({problems[0]})"
            raise RefusedError(f"{cause}, so only read-only tools work")
        replaced = []
        for holder in self.running() if step.caller.turn_id else ():
            shared = set(holder.traits.resources) & set(step.traits.resources)
            if not shared or _is_part_of(step, holder):
                continue
            if not _replaces(step, holder):
                raise RefusedError(
                    f"{', '.join(sorted(shared))} is held by job {holder.id}"
                    f" ({holder.call.brief()}). Wait for it, or stop it with cancel_job"
                )
            replaced.append(holder)
        return replaced

    async def admit(self, step: PlanStep) -> None:
        """Give the call its resources. Raises RefusedError."""
        while step.running and (replaced := self.check(step)):
            own = replaced[0].caller is step.caller
            self.cancel(replaced[0], f"{step.call.brief()} replaced it", withdrawn=own)
            await replaced[0].ended.wait()
        if step.running and step.caller.turn_id:
            self._admitted.add(step)

    # The changes of a call's state.

    def adopt(self, parent: PlanStep, child: PlanStep) -> None:
        parent.children.append(child)
        child.parent = parent

    def await_operator(self, step: PlanStep) -> None:
        self._change(step, CallState.WAITING)

    def begin(self, step: PlanStep, *, early: bool) -> None:
        state = CallState.PENDING if step.is_job else CallState.RUNNING
        self._change(step, state, started=time.time(), started_early=early)

    def progress(self, step: PlanStep, text: str) -> None:
        if step.result is None:
            self._change(step, step.record.state, detail=sanitize(text[:500]))

    def make_job(self, step: PlanStep) -> None:
        """Let it run in the background."""
        step.is_job = True
        if step.record.state is CallState.RUNNING:
            self._change(step, CallState.PENDING)

    def hand_to_planner(self, step: PlanStep, instruction: str) -> None:
        """The routine runs on, under its rules, while the planner carries out its instruction."""
        step.instruction, step.is_job = instruction, True
        self._change(step, CallState.PENDING)

    def withdraw(self, step: PlanStep) -> None:
        """However it has ended, that is no failure of the task."""
        step.withdrawn = True

    def allow_replacing(self, job: PlanStep) -> None:
        job.replaceable = True

    def hand_back(self, step: PlanStep) -> None:
        """Undo an early start that came to nothing, so that the call can start again."""
        self._release(step)
        step.dispatched, step.early_start_failed = False, True
        self._change(step, CallState.PLANNED, detail="", started=0.0, started_early=False)

    def note_result(self, step: PlanStep, result: CallResult) -> None:
        """What the backend has reported, before `ensure` and the hooks have seen it."""
        failed = result.outcome is CallState.FAILED and not result.preempted
        if step.is_local:  # a program can start again only if that repeats no side effect
            acted = any(one.acts and one.succeeded for one in step.descendants())
            failed = failed and not acted and any(one.provider_failed for one in step.children[-1:])
        step.provider_failed = failed

    def fail_unmet(self, step: PlanStep, result: CallResult, cause: str) -> CallResult:
        step.unmet = True
        text = f"{cause}. It reported: {result.text}" if result.text else cause
        return CallResult(CallState.FAILED, text, result.images)

    def end_try(self, step: PlanStep, result: CallResult) -> CallRecord:
        """Close a try that has failed, and make the next one a call of its own."""
        self._change(step, result.outcome, detail=sanitize(result.text), finished=time.time())
        step.tries.append(step.record)
        step.record = CallRecord(replace(step.call, call_id=secrets.token_hex(6)))
        step.provider_failed = False
        step.caller.emit(Planned(NO_ROUND, (step.record,)))
        return step.tries[-1]

    def skip(self, step: PlanStep, reason: str, fatal: TaskError | None = None) -> None:
        self.end(step, CallResult(CallState.NOT_EXECUTED, reason), fatal)

    def reject(self, step: PlanStep, refusal: RefusedError) -> None:
        step.malformed = isinstance(refusal, MalformedError)
        self.end(step, CallResult(CallState.REJECTED, str(refusal)))

    def end(self, step: PlanStep, result: CallResult, fatal: TaskError | None = None) -> None:
        """Only the first outcome counts."""
        if step.result is not None:
            return
        path = self._release(step)
        step.result, step.fatal = replace(result, text=sanitize(result.text)), fatal
        step.ended.set()
        self._change(step, result.outcome, detail=step.result.text, finished=time.time())
        if path:
            path.on_ended()

    def _release(self, step: PlanStep) -> CallPath | None:
        self._admitted.discard(step)
        return self._paths.pop(step, None)

    def _change(self, step: PlanStep, state: CallState, **fields: Any) -> None:
        before: CallRecord = step.record
        if state is not before.state and state not in TRANSITIONS.get(before.state, ()):
            raise RuntimeError(f"{step.call} cannot go from {before.state} to {state}")
        step.record = replace(before, state=state, **fields)
        step.caller.on_change(step)


def _is_part_of(step: PlanStep, holder: PlanStep) -> bool:
    """What a routine holds, it holds for its own calls."""
    return holder in step.lineage() or (bool(holder.instruction) and holder.caller is step.caller)


def _replaces(step: PlanStep, job: PlanStep) -> bool:
    """After "no, go to the office", a new drive takes the place of the one that is running."""
    if job.caller.automatic and not step.caller.automatic:
        return True  # a routine gives way to a person
    same_kind = step.traits.background or step.call.name == job.call.name
    is_new = str(step.call) != str(job.call)
    replaceable = any(one.replaceable for one in job.lineage())
    return replaceable and job.caller is step.caller and same_kind and is_new
