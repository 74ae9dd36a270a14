"""One batch on its way: admitted, recorded, sent once, and watched until it ends."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Protocol

from robonix_pilot.core.calls import Batch, CallProgress, CallResult, CallState
from robonix_pilot.core.dispatch.gate import Gate
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import BatchEnded, BatchSent, Body
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.parts import Parts
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.storage import JournalError, OpenBatch
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import Background

EARLY_GRACE_S = 0.25

log = logging.getLogger(__name__)


class Sender(Protocol):
    """The turn that a batch belongs to."""

    parts: Parts
    gate: Gate
    background: Background
    session_id: str
    turn_id: str

    @property
    def auth_token(self) -> str: ...

    def emit(self, body: Body) -> None: ...


class BatchExecution:
    """Runs apart from the turn, so a steer leaves it running and no model can delay its cancel."""

    def __init__(
        self, scope: Sender, steps: Sequence[PlanStep], round_: int, *, early: bool
    ) -> None:
        self._scope = scope
        self._parts = scope.parts
        self._steps = list(steps)
        self._early = early
        self._side_effects = not all(step.traits.read_only for step in steps)
        self._batch = Batch(uuid.uuid4().hex, scope.session_id, round_, (), scope.auth_token)
        self._sent = self._halting = self._finished = False
        self._seen: dict[str, CallResult] = {}
        self._timers: list[asyncio.TimerHandle] = []
        for step in steps:
            step.halt = self._halt
        self._task = scope.background.spawn(self._run())

    async def _run(self) -> None:
        try:
            if await self._prepare():
                await self._send_and_watch()
        except JournalError as error:
            for step in self._open_steps():
                step.fatal = TaskError(ErrorCode.JOURNAL_FAILED, str(error))
                step.skip(str(error))
        except ExecutorError as error:
            self._on_send_failed(str(error), maybe_sent=error.maybe_sent)
        except Exception as error:
            log.exception("a batch failed inside the pilot")
            self._on_send_failed(f"internal error: {error!r}", maybe_sent=self._sent)
        self._finish("the executor ended the plan without a result for this call")

    async def _prepare(self) -> bool:
        gate, journal = self._scope.gate, self._parts.journal
        for step in self._open_steps():
            await gate.admit(self._scope.session_id, step)
        if not (steps := self._open_steps()):
            return False
        self._batch = replace(self._batch, calls=tuple(step.call for step in steps))
        records = tuple(step.record for step in steps)
        journal.open_batch(self._scope.turn_id, OpenBatch(self._batch, self._side_effects, records))
        if self._side_effects:
            await journal.sync()
            try:
                gate.check(steps[0])  # another session's stop may have failed meanwhile
            except RefusedError as refusal:
                steps[0].reject(str(refusal))
        return bool(self._open_steps())

    async def _send_and_watch(self) -> None:
        self._sent = True
        steps = {step.call.call_id: step for step in self._open_steps()}
        self._scope.emit(BatchSent(self._batch))
        for step in steps.values():
            seconds = step.traits.timeout_s or self._parts.turn.call_timeout_s
            self._timers.append(_after(seconds, self._time_out, step, seconds))
            step.begin(early=self._early)
        async with aclosing(self._parts.executor.execute(self._batch)) as updates:
            async for update in updates:
                if update.call_id not in steps or update.call_id in self._seen:
                    continue
                if isinstance(update, CallProgress):
                    steps[update.call_id].progress(update.text)
                else:
                    await self._take(steps[update.call_id], update.result)

    async def _take(self, step: PlanStep, result: CallResult) -> None:
        self._seen[step.call.call_id] = result
        if self._side_effects:
            self._scope.gate.last_motion = time.monotonic()
        if not self._finished:
            self._end(step, await self._scope.gate.review(step, result))
            self._halt_if_all_want()
        elif result.outcome is not CallState.UNKNOWN:
            note = f"it has since ended as {result.outcome.value}: {result.text:.200}"
            self._scope.gate.unconfirmed.release(self._batch.batch_id, sanitize(note))

    def _end(self, step: PlanStep, result: CallResult) -> None:
        if step.result is not None:
            return
        if result.preempted and not step.cancel_reason:
            message = f"another client took over during {step.call.name}: {result.text}"
            step.fatal = TaskError(ErrorCode.PREEMPTED, message)
        step.end(_in_light_of_cancel(step, result))
        if not self._open_steps():
            self._finish()

    def _time_out(self, step: PlanStep, seconds: float) -> None:
        if not step.cancel_reason:
            step.cancel_reason = f"it timed out after {seconds:g} s"
            self._halt_if_all_want()

    def _halt(self, step: PlanStep) -> None:
        if not self._sent:
            step.skip(step.cancel_reason)
            if not self._open_steps():
                self._task.cancel()
                self._finish()
        elif self._early and not self._side_effects:
            # A read that is nearly done is worth keeping, and harms nothing meanwhile.
            self._timers.append(_after(EARLY_GRACE_S, self._finish, "it was given up"))
        else:
            self._halt_if_all_want()

    def _halt_if_all_want(self) -> None:
        """The executor cancels whole plans, so one read's timeout waits for its neighbours."""
        steps = self._open_steps()
        if steps and not self._halting and all(step.cancel_reason for step in steps):
            self._ask_to_stop()
            seconds = self._parts.turn.stop_timeout_s
            cause = f"it was not seen to end within {seconds:g} s of the cancel"
            self._timers.append(_after(seconds, self._finish, cause))

    def _ask_to_stop(self) -> None:
        self._halting = True
        self._scope.gate.unconfirmed.ask_to_stop(self._batch)

    def _on_send_failed(self, cause: str, *, maybe_sent: bool) -> None:
        steps = [step for step in self._open_steps() if not (step.cancel_reason or step.is_job)]
        if self._early and not (maybe_sent and self._side_effects):
            for step in steps:  # hand it back, to be started in the normal way
                self._scope.gate.forget(step)
                self._steps.remove(step)
                step.hand_back()
        if not maybe_sent:
            for step in self._open_steps():
                step.skip(cause)
        self._finish(cause)

    def _finish(self, cause: str = "") -> None:
        """End whatever is still open, once. No step outlives this."""
        if self._finished:
            return
        self._finished = True
        for timer in self._timers:
            timer.cancel()
        unseen = [step for step in self._open_steps() if step.call.call_id not in self._seen]
        for step in self._open_steps():
            if seen := self._seen.get(step.call.call_id):  # an after-hook is still at work
                self._end(step, CallResult(seen.outcome, "its result is unavailable"))
            else:
                self._end(step, CallResult(CallState.UNKNOWN, cause))
        for step in self._steps:
            self._scope.gate.forget(step)
        if self._side_effects and self._steps and self._steps[0].record.state is CallState.UNKNOWN:
            self._scope.gate.unconfirmed.add(self._batch, self._steps[0].record, self._task)
        else:
            self._parts.journal.close_batch(self._batch.batch_id)
            if unseen:
                self._task.cancel()
                if not self._halting:
                    self._ask_to_stop()
        if self._sent:
            records = tuple(s.record for s in self._steps if s.call in self._batch.calls)
            self._scope.emit(BatchEnded(self._batch, records))

    def _open_steps(self) -> list[PlanStep]:
        return [step for step in self._steps if step.result is None]


def _in_light_of_cancel(step: PlanStep, result: CallResult) -> CallResult:
    why, outcome = step.cancel_reason, result.outcome
    if outcome is CallState.UNKNOWN and not step.traits.read_only:
        advice = "It may have had effects: look before trying again"
        return replace(result, text=". ".join(filter(None, [why, result.text, advice])))
    if not why:
        return result
    if outcome in (CallState.CANCELLED, CallState.UNKNOWN):
        return replace(result, text=f"{why} ({result.text})" if result.text else why)
    if step.is_job or step.traits.background:
        # The cancel wins the status, but what happened is kept.
        text = f"{why}, but it had already ended as {outcome.value}: {result.text}"
        return replace(result, outcome=CallState.CANCELLED, text=text)
    return result


def _after(seconds: float, action: Callable[..., None], *arguments: object) -> asyncio.TimerHandle:
    return asyncio.get_running_loop().call_later(seconds, action, *arguments)
