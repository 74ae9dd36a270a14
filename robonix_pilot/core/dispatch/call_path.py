"""The path of each call after `Toolbox.resolve`: approval, guards, the journal, its backend."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from robonix_pilot.core.calls import (
    LEFT_OUT,
    MAX_RESULT_CHARS,
    UNAVAILABLE,
    CallProgress,
    CallRecord,
    CallResult,
    CallState,
)
from robonix_pilot.core.dispatch.backends import Backend
from robonix_pilot.core.dispatch.guards import CallGuard
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode, TaskError

if TYPE_CHECKING:
    from robonix_pilot.core.dispatch.dispatcher import Dispatcher

EARLY_READ_GRACE_S = 0.25

log = logging.getLogger(__name__)


class CallPath:
    """One try of one call, or of reads that go out together.

    It runs apart from the turn, so that no planner can delay its cancel.
    """

    def __init__(
        self, dispatcher: Dispatcher, steps: Sequence[PlanStep], round_: int, *, early: bool
    ) -> None:
        self._dispatcher = dispatcher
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
        self._task = dispatcher.background.spawn(self._run())

    def cancel(self, step: PlanStep) -> None:
        if not self._sent:
            self._dispatcher.skip(step, step.cancel_reason)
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
                self._dispatcher.skip(step, str(error), fatal)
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
        dispatcher = self._dispatcher
        try:
            if step.traits.waits_for_approval and not step.tries:
                if step.record.state is not CallState.WAITING:  # as it is after a restart
                    dispatcher.check(step)  # nobody is asked to approve what cannot run
                await step.caller.ask_approval(step)
                await dispatcher.resolve_again(step)
            await dispatcher.hooks.before(step)
            if step.target.guards:
                self._guards[step] = dispatcher.guard_for(step)
                await self._guards[step].check_start()
            await dispatcher.admit(step)
        except RefusedError as refusal:
            dispatcher.reject(step, refusal)
        except TaskError as failure:
            dispatcher.skip(step, str(failure), failure)

    async def _record(self, steps: Sequence[PlanStep]) -> Backend:
        dispatcher = self._dispatcher
        self._batch = {step.call.call_id: step for step in steps}
        self._backend = backend = dispatcher.backend_for(steps, self._round)
        backend.record()
        if steps[0].has_side_effects and steps[0].caller.turn_id:
            await dispatcher.journal.sync()
            await dispatcher.read_stops()  # last, with nothing awaited between this and the sending
            try:
                dispatcher.check(steps[0])  # another session's stop may have failed meanwhile
            except RefusedError as refusal:
                dispatcher.reject(steps[0], refusal)
        return backend

    async def _send_and_watch(self, backend: Backend) -> None:
        self._sent = True
        dispatcher, loop = self._dispatcher, asyncio.get_running_loop()
        async with aclosing(backend.execute()) as updates:
            for step in self._open_steps():
                if (seconds := step.traits.timeout_s or backend.call_timeout_s) < math.inf:
                    self._timers.append(loop.call_later(seconds, self._time_out, step, seconds))
                if step in self._guards and self._guards[step].needs_watching:
                    self._timers.append(asyncio.create_task(self._watch_guard(step)))
                dispatcher.begin(step, early=self._early)
            async for update in updates:
                if (sent := self._batch.get(update.call_id)) is None or sent in self._seen:
                    continue
                if isinstance(update, CallProgress):
                    dispatcher.progress(sent, update.text)
                elif not self._finished:
                    await self._on_result(sent, update.result)
                elif sent.has_side_effects and update.result.outcome is not CallState.UNKNOWN:
                    dispatcher.last_motion = time.monotonic()
                    backend.ended_late(update.result)

    def _time_out(self, step: PlanStep, seconds: float) -> None:
        if step in self._steps and step not in self._seen:
            self._dispatcher.cancel(step, f"it timed out after {seconds:g} s", alone=True)

    async def _watch_guard(self, step: PlanStep) -> None:
        try:
            reason = await self._guards[step].watch()
        except Exception as error:  # a guard that nobody watches must not let the call go on
            log.exception("a guard failed inside the pilot")
            reason = f"its guard failed: {error!r}"
        if step not in self._seen:
            self._dispatcher.cancel(step, reason, alone=True)

    async def _on_result(self, step: PlanStep, result: CallResult) -> None:
        dispatcher = self._dispatcher
        self._seen[step] = result
        if step.has_side_effects:
            dispatcher.last_motion = time.monotonic()
        if len(result.text) > MAX_RESULT_CHARS:
            result = _too_long(step, result)
        elif result.text.startswith(f'{{"{LEFT_OUT}": '):
            result = replace(result, value=UNAVAILABLE)
        dispatcher.note_result(step, result)
        if step in self._guards and (cause := await self._guards[step].check_end(result)):
            result = dispatcher.fail_unmet(step, result, cause)
        try:
            result = await dispatcher.hooks.after(step, result)
        except TaskError as failure:
            unavailable = "it was executed, but its result is unavailable"
            self._end(step, CallResult(result.outcome, unavailable), failure)
        if _is_worth_another_try(step):
            self._left[step] = dispatcher.end_try(step, result)
            self._steps.remove(step)
            self.on_ended()
            dispatcher.start([step], self._round)
        else:
            self._end(step, result)
        self._halt_if_all_agree()

    def _end(self, step: PlanStep, result: CallResult, fatal: TaskError | None = None) -> None:
        if result.preempted and not step.cancel_reason:
            message = f"another client took over during {step.call.name}: {result.text}"
            fatal = TaskError(ErrorCode.PREEMPTED, message)
        self._dispatcher.end(step, _with_cancel_reason(step, result), fatal)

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
                self._dispatcher.hand_back(step)
        for step in () if maybe_sent else self._open_steps():
            self._dispatcher.skip(step, cause)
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


def _is_worth_another_try(step: PlanStep) -> bool:
    wanted = step.result is None and not step.cancel_reason
    return wanted and step.provider_failed and len(step.tries) < step.traits.retries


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
    if step.is_job or step.traits.background:
        # The cancel decides the state, but what happened is kept.
        text = f"{why}, but it had already ended as {outcome.value}: {result.text}"
        return replace(result, outcome=CallState.CANCELLED, text=text)
    return result
