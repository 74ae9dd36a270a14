"""The path of each call after `Toolbox.resolve`: approval, guards, the journal, its backend."""

from __future__ import annotations

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from robonix_pilot.core.calls import (
    LEFT_OUT,
    MAX_RESULT_CHARS,
    UNAVAILABLE,
    CallProgress,
    CallRecord,
    CallResult,
    CallState,
)
from robonix_pilot.core.dispatch.backends import (
    Backend,
    ExecutorBackend,
    Link,
    LocalBackend,
)
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.gate import CallGate
from robonix_pilot.core.dispatch.guards import CallGuard, Guarding
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.dispatch.until import after_done
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.tools.cache import ToolboxCache
from robonix_pilot.core.waits import Background

EARLY_READ_GRACE_S = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stages:
    """What each path goes through."""

    toolboxes: ToolboxCache
    hooks: CallHooks
    guarding: Guarding
    gate: CallGate
    link: Link
    read_stops: Callable[[], Awaitable[None]]
    on_side_effect: Callable[[], None]  # one has ended
    background: Background


class CallPath:
    """One try of one call, or of reads that go out together.

    It runs apart from the turn, so that no planner can delay its cancel.
    """

    def __init__(
        self, stages: Stages, steps: Sequence[PlanStep], round_: int, *, early: bool
    ) -> None:
        self._stages = stages
        self._steps = list(steps)  # less those that have moved on to another try
        self._round = round_
        self._early = early
        self._backend: Backend | None = None
        self._batch: dict[str, PlanStep] = {}  # by call id, once the backend has them
        self._guards: dict[PlanStep, CallGuard] = {}
        self._seen: dict[PlanStep, CallResult] = {}
        self._left: dict[PlanStep, CallRecord] = {}  # how a step was when it moved on
        self._timers: list[asyncio.TimerHandle | asyncio.Task[None]] = []
        self._sent = self._halted = self._finished = False
        self._task = stages.background.spawn(self._run())
        for step in steps:
            step.path = self

    def cancel(self, step: PlanStep) -> None:
        if not self._sent and step.is_made_again:
            self._try_again(step, CallResult(CallState.NOT_EXECUTED, step.cancel_reason))
        elif not self._sent:
            step.skip(step.cancel_reason)
        elif self._early and step.traits.read_only and not step.is_local:
            # A read that is nearly done is worth keeping, and harms nothing meanwhile.
            self._finish_after(EARLY_READ_GRACE_S, "it was given up")
        else:
            self._halt_if_all_agree()

    def abandon(self) -> None:
        """Stop here, and leave the calls as they are."""
        self._finished = True
        self._task.cancel()
        for timer in self._timers:
            timer.cancel()

    def on_ended(self) -> None:
        """One of its calls has its outcome."""
        if not self._open_steps():
            self._finish()

    async def _run(self) -> None:
        try:
            for step in self._open_steps():
                await self._admit(step)
            if steps := self._open_steps():
                backend = await self._record(steps)
                if self._open_steps():
                    await self._send_and_watch(backend)
        except JournalError as error:
            for step in self._open_steps():
                fatal = TaskError(ErrorCode.JOURNAL_FAILED, str(error))
                step.skip(str(error), fatal)
        except TaskError as fatal:  # of a local tool
            for step in self._open_steps():
                self._end(step, CallResult(CallState.FAILED, str(fatal)), fatal)
        except ExecutorError as error:
            self._on_send_failed(str(error), maybe_sent=error.maybe_sent)
        except Exception as error:
            log.exception("a call failed inside the pilot")
            self._on_send_failed(f"internal error: {error!r}", maybe_sent=self._sent)
        self._finish("the executor ended the plan without a result for this call")

    async def _admit(self, step: PlanStep) -> None:
        stages = self._stages
        try:
            is_done = False
            approved = bool(step.tries) and step.traits.waits_for_approval
            while True:  # once more if a reload has come meanwhile
                if self._is_outdated(step):
                    await self._resolve_again(step)
                if step.traits.waits_for_approval and not approved:
                    if step.record.state is not CallState.WAITING:  # as it is after a restart
                        stages.gate.check(step)  # nobody is asked to approve what cannot run
                    await step.caller.ask_approval(step)
                    approved = True
                    await self._resolve_again(step)  # much may have changed
                stages.gate.check(step)  # nothing waits, or is paused, for what cannot run
                if await step.caller.wait_for_turn(step) and step.result is None:
                    await self._resolve_again(step)
                if step.result is not None:
                    return
                await stages.hooks.before(step)
                if step.target.guards:
                    self._guards[step] = stages.guarding.for_call(step)
                    is_done = await self._guards[step].check_start()
                await stages.gate.admit(step)
                if not self._is_outdated(step):
                    break
            if is_done and step.result is None:
                step.begin(early=self._early)
                text = f"nothing was sent, because {self._guards[step].until} already"
                await self._on_result(step, CallResult(CallState.SUCCEEDED, text))
        except RefusedError as refusal:
            step.reject(refusal)
        except TaskError as failure:
            step.skip(str(failure), failure)

    def _is_outdated(self, step: PlanStep) -> bool:
        """A reading is not held up by a reload, because a guard may be waiting for it."""
        of_a_task = bool(step.caller.turn_id) and step.result is None
        return of_a_task and self._stages.toolboxes.is_outdated(step.target)

    async def _resolve_again(self, step: PlanStep) -> None:
        step.resolve_again(await self._stages.toolboxes.get(step.caller.files))

    async def _record(self, steps: Sequence[PlanStep]) -> Backend:
        stages = self._stages
        self._batch = {step.call.call_id: step for step in steps}
        is_local = steps[0].is_local
        backend = (
            LocalBackend(steps[0]) if is_local else ExecutorBackend(steps, self._round, stages.link)
        )
        self._backend = backend
        backend.record()
        if steps[0].has_side_effects and steps[0].caller.turn_id:
            await stages.link.journal.sync()
            await stages.read_stops()  # last, with nothing awaited between this and the sending
            try:
                stages.gate.check(steps[0])  # another session's stop may have failed meanwhile
            except RefusedError as refusal:
                steps[0].reject(refusal)
        return backend

    async def _send_and_watch(self, backend: Backend) -> None:
        self._sent = True
        loop = asyncio.get_running_loop()
        async with aclosing(backend.execute()) as updates:
            for step in self._open_steps():
                if (seconds := step.traits.timeout_s or backend.call_timeout_s) < math.inf:
                    self._timers.append(loop.call_later(seconds, self._time_out, step, seconds))
                if step in self._guards and self._guards[step].needs_watching:
                    self._timers.append(asyncio.create_task(self._watch_guard(step)))
                step.begin(early=self._early)
            async for update in updates:
                if (sent := self._batch.get(update.call_id)) is None or sent in self._seen:
                    continue
                if isinstance(update, CallProgress):
                    sent.progress(update.text)
                elif not self._finished:
                    await self._on_result(sent, update.result)
                elif sent.has_side_effects and update.result.outcome is not CallState.UNKNOWN:
                    self._stages.on_side_effect()
                    backend.ended_late(update.result)

    def _time_out(self, step: PlanStep, seconds: float) -> None:
        if step in self._steps and step not in self._seen and step.cause is not Cause.DONE:
            step.cancel(f"it timed out after {seconds:g} s", alone=True)

    async def _watch_guard(self, step: PlanStep) -> None:
        try:
            reason, cause = await self._guards[step].watch()
        except Exception as error:  # a guard that nobody watches must not let the call go on
            log.exception("a guard failed inside the pilot")
            reason, cause = f"its guard failed: {error!r}", Cause.OTHER
        if step not in self._seen:
            step.cancel(reason, cause, alone=True)

    async def _on_result(self, step: PlanStep, result: CallResult) -> None:
        stages = self._stages
        self._seen[step] = result
        if step.has_side_effects:
            stages.on_side_effect()
        if step.cause is Cause.DONE and step in self._guards and self._guards[step].until.reached:
            result = after_done(step, result)
        if len(result.text) > MAX_RESULT_CHARS:
            result = _too_long(step, result)
        elif result.text.startswith(f'{{"{LEFT_OUT}": '):
            result = replace(result, value=UNAVAILABLE)
        if _has_failed_by_itself(step, result):
            step.cause = Cause.PROVIDER
        if step in self._guards and (cause := await self._guards[step].check_end(result)):
            step.cause = step.cause if step.cancel_reason else Cause.UNMET
            text = f"{cause}. It reported: {result.text}" if result.text else cause
            result = CallResult(CallState.FAILED, text, result.images)
        try:
            result = await stages.hooks.after(step, result)
        except TaskError as failure:
            unavailable = "it was executed, but its result is unavailable"
            self._end(step, CallResult(result.outcome, unavailable), failure)
        if step.cause is Cause.PAUSED and result.outcome is CallState.SUCCEEDED:  # just in time
            step.cause, step.cancel_reason, step.is_made_again = Cause.OTHER, "", False
        if step.result is None and step.is_made_again and _has_stopped(result):
            self._try_again(step, CallResult(CallState.CANCELLED, step.cancel_reason))
        elif _is_worth_another_try(step):
            self._try_again(step, result)
        else:
            self._end(step, result)
        self._halt_if_all_agree()

    def _try_again(self, step: PlanStep, result: CallResult) -> None:
        self._left[step] = step.end_try(result)
        self._steps.remove(step)
        self.on_ended()
        CallPath(self._stages, [step], self._round, early=False)

    def _end(self, step: PlanStep, result: CallResult, fatal: TaskError | None = None) -> None:
        if result.preempted and (not step.cancel_reason or step.cause is Cause.PAUSED):
            message = f"another client took over during {step.call.name}: {result.text}"
            fatal = TaskError(ErrorCode.PREEMPTED, message)
        step.end(_with_cancel_reason(step, result), fatal)

    def _open_steps(self) -> list[PlanStep]:
        return [step for step in self._steps if step.result is None]

    def _halt_if_all_agree(self) -> None:
        """The executor cancels whole batches, so one read's timeout waits for its neighbours."""
        steps, backend = self._open_steps(), self._backend
        if steps and backend and not self._halted and all(step.cancel_reason for step in steps):
            self._halted = True
            backend.halt()
            if (seconds := backend.stop_timeout_s) < math.inf:
                cause = f"it was not seen to end within {seconds:g} s of the cancel"
                self._finish_after(seconds, cause)

    def _finish_after(self, seconds: float, cause: str) -> None:
        self._timers.append(asyncio.get_running_loop().call_later(seconds, self._finish, cause))

    def _on_send_failed(self, cause: str, *, maybe_sent: bool) -> None:
        for step in self._open_steps() if self._early else ():
            if not (step.cancel_reason or step.is_job or (maybe_sent and step.has_side_effects)):
                self._steps.remove(step)  # it can start in the normal way
                step.hand_back()
        for step in () if maybe_sent else self._open_steps():
            step.skip(cause)
        self._finish(cause)

    def _finish(self, cause: str = "") -> None:
        """End whatever is still open, once. No call outlives this."""
        if self._finished:
            return
        self._finished = True
        for timer in self._timers:
            timer.cancel()
        unseen = [step for step in self._open_steps() if step not in self._seen]
        for step in self._open_steps():
            if seen := self._seen.get(step):  # `ensure` or a hook is still at work
                outcome = CallState.CANCELLED if step in self._guards else seen.outcome
                self._end(step, CallResult(outcome, "its result is unavailable"))
            else:
                self._end(step, CallResult(CallState.UNKNOWN, cause))
        own = [step for step in self._batch.values() if step in self._steps or step in self._left]
        records = [self._left.get(step, step.record) for step in own]
        if self._backend and self._backend.close(records, self._task):
            return
        if unseen or not self._sent:
            self._task.cancel()
        if unseen and self._backend and not self._halted:
            self._backend.halt()


def _has_failed_by_itself(step: PlanStep, result: CallResult) -> bool:
    failed = result.outcome is CallState.FAILED and not (result.preempted or step.cancel_reason)
    if not (failed and step.is_local):
        return failed
    # A program can start again only if that repeats no side effect.
    acted = any(one.acts and one.succeeded for one in step.descendants())
    return not acted and any(one.cause is Cause.PROVIDER for one in step.children[-1:])


def _is_worth_another_try(step: PlanStep) -> bool:
    wanted = step.result is None and not step.cancel_reason
    failures = sum(one.state is CallState.FAILED for one in step.tries)
    return wanted and step.cause is Cause.PROVIDER and failures < step.traits.retries


def _has_stopped(result: CallResult) -> bool:
    return result.outcome is not CallState.UNKNOWN and not result.preempted


def _too_long(step: PlanStep, result: CallResult) -> CallResult:
    """A part of a result could pass a guard that the whole would fail."""
    cause = f"its result has {len(result.text)} characters, and the limit is {MAX_RESULT_CHARS}"
    if step.traits.read_only:
        return CallResult(CallState.FAILED, cause)
    return CallResult(result.outcome, cause, result.images, result.preempted, UNAVAILABLE)


def _with_cancel_reason(step: PlanStep, result: CallResult) -> CallResult:
    why, outcome = step.cancel_reason, result.outcome
    if outcome is CallState.UNKNOWN and not step.traits.read_only:
        advice = "It may have had effects: look before trying again"
        return replace(result, text=". ".join(filter(None, [why, result.text, advice])))
    if not why:
        return result
    if outcome in (CallState.CANCELLED, CallState.UNKNOWN):
        return replace(result, text=f"{why} ({result.text})" if result.text else why)
    if step.is_job or step.traits.background or step.cause is Cause.PAUSED:
        # The cancel decides the state, but what happened is kept.
        text = f"{why}, but it had already ended as {outcome.value}: {result.text}"
        return replace(result, outcome=CallState.CANCELLED, text=text)
    return result
