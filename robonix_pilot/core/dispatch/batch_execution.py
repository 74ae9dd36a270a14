"""One batch on its way: admitted, recorded, sent once, and watched until it ends."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from robonix_pilot.core.calls import Batch, CallProgress, CallResult, CallState
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.guards import CallGuard
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import BatchEnded, BatchSent
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.ports import Executor, ExecutorError
from robonix_pilot.core.storage import Journal, JournalError, OpenBatch
from robonix_pilot.core.tasks import ErrorCode, TaskError

if TYPE_CHECKING:
    from robonix_pilot.core.dispatch.dispatcher import Dispatcher

log = logging.getLogger(__name__)


class BatchExecution:
    """The Dispatcher runs it apart from the turn, so that no planner can delay its cancel."""

    task: asyncio.Task[None]

    def __init__(
        self,
        dispatcher: Dispatcher,
        steps: Sequence[PlanStep],
        round_: int,
        default_timeout_s: float,
        *,
        early: bool,
    ) -> None:
        self._caller = caller = steps[0].caller
        self.batch = Batch(uuid.uuid4().hex, caller.session_id, round_, (), caller.auth_token)
        self.early = early
        self.side_effects = not all(step.traits.read_only for step in steps)
        self.sent = self.cancelled = False
        self._dispatcher = dispatcher
        self._steps = list(steps)
        self._default_timeout_s = default_timeout_s
        self._journal: Journal | None = None  # once the batch is in it
        self._finished = False
        self._seen: dict[str, CallResult] = {}
        self._timers: list[asyncio.TimerHandle | asyncio.Task[None]] = []
        self._guards: dict[PlanStep, CallGuard] = {}

    def open_steps(self) -> list[PlanStep]:
        return [step for step in self._steps if step.result is None]

    def finish_after(self, seconds: float, cause: str) -> None:
        self._timers.append(asyncio.get_running_loop().call_later(seconds, self._finish, cause))

    def finish_if_all_ended(self) -> None:
        if not self.open_steps():
            if not self.sent:
                self.task.cancel()
            self._finish()

    async def run(
        self,
        executor: Executor,
        journal: Journal,
        hooks: CallHooks,
        read_stops: Callable[[], Awaitable[None]],
    ) -> None:
        try:
            await self._admit(hooks)
            await self._record(journal, read_stops)
            if self.open_steps():
                await self._send_and_watch(executor, hooks)
        except JournalError as error:
            for step in self.open_steps():
                fatal = TaskError(ErrorCode.JOURNAL_FAILED, str(error))
                self._dispatcher.skip(step, str(error), fatal)
        except ExecutorError as error:
            self._on_send_failed(str(error), maybe_sent=error.maybe_sent)
        except Exception as error:
            log.exception("a batch failed inside the pilot")
            self._on_send_failed(f"internal error: {error!r}", maybe_sent=self.sent)
        self._finish("the executor ended the plan without a result for this call")

    async def _admit(self, hooks: CallHooks) -> None:
        for step in self.open_steps():
            try:
                await hooks.before(step.call)
                if guard := self._dispatcher.guard_for(step):
                    self._guards[step] = guard
                    await guard.check_start()
                await self._dispatcher.admit(step)
            except RefusedError as refusal:
                self._dispatcher.reject(step, str(refusal))
            except TaskError as failure:
                self._dispatcher.skip(step, str(failure), failure)

    async def _record(self, journal: Journal, read_stops: Callable[[], Awaitable[None]]) -> None:
        if not (steps := self.open_steps()):
            return
        self.batch = replace(self.batch, calls=tuple(step.call for step in steps))
        records = tuple(step.record for step in steps)
        self._journal = journal
        journal.open_batch(self._caller.turn_id, OpenBatch(self.batch, self.side_effects, records))
        if self.side_effects:
            await journal.sync()
            await read_stops()  # last, with nothing awaited between this and the sending
            try:
                self._dispatcher.check(steps[0])  # another session's stop may have failed meanwhile
            except RefusedError as refusal:
                self._dispatcher.reject(steps[0], str(refusal))

    async def _send_and_watch(self, executor: Executor, hooks: CallHooks) -> None:
        self.sent = True
        dispatcher, loop = self._dispatcher, asyncio.get_running_loop()
        steps = {step.call.call_id: step for step in self.open_steps()}
        self._caller.emit(BatchSent(self.batch))
        for step in steps.values():
            seconds = step.traits.timeout_s or self._default_timeout_s
            self._timers.append(loop.call_later(seconds, dispatcher.time_out, step, seconds))
            dispatcher.begin(step, early=self.early)
            if step in self._guards and self._guards[step].needs_watching:
                self._timers.append(asyncio.create_task(self._watch_guard(step)))
        async with aclosing(executor.execute(self.batch)) as updates:
            async for update in updates:
                if update.call_id not in steps or update.call_id in self._seen:
                    continue
                if isinstance(update, CallProgress):
                    dispatcher.progress(steps[update.call_id], update.text)
                else:
                    await self._on_result(steps[update.call_id], update.result, hooks)

    async def _watch_guard(self, step: PlanStep) -> None:
        try:
            reason = await self._guards[step].watch()
        except Exception as error:  # a guard that nobody watches must not let the call go on
            log.exception("a guard failed inside the pilot")
            reason = f"its guard failed: {error!r}"
        if step.call.call_id not in self._seen:
            self._dispatcher.cancel(step, reason, alone=True)

    async def _on_result(self, step: PlanStep, result: CallResult, hooks: CallHooks) -> None:
        self._seen[step.call.call_id] = result
        if self.side_effects:
            self._dispatcher.last_motion = time.monotonic()
        if self._finished:
            if result.outcome is not CallState.UNKNOWN:
                note = f"it has since ended as {result.outcome.value}: {result.text:.200}"
                self._dispatcher.unconfirmed.release(self.batch.batch_id, note)
            return
        if step in self._guards:
            result = await self._guards[step].check_end(result)
        try:
            self._end(step, await hooks.after(step.call, result))
        except TaskError as failure:
            unavailable = "it was executed, but its result is unavailable"
            self._end(step, CallResult(result.outcome, unavailable), failure)
        self.finish_if_all_ended()
        self._dispatcher.cancel_if_all_agree(self)

    def _end(self, step: PlanStep, result: CallResult, fatal: TaskError | None = None) -> None:
        if result.preempted and not step.cancel_reason:
            message = f"another client took over during {step.call.name}: {result.text}"
            fatal = TaskError(ErrorCode.PREEMPTED, message)
        self._dispatcher.end(step, _with_cancel_reason(step, result), fatal)

    def _on_send_failed(self, cause: str, *, maybe_sent: bool) -> None:
        if self.early and not (maybe_sent and self.side_effects):
            for step in self.open_steps():
                if not (step.cancel_reason or step.is_job):  # it can start in the normal way
                    self._steps.remove(step)
                    self._dispatcher.hand_back(step)
        for step in () if maybe_sent else self.open_steps():
            self._dispatcher.skip(step, cause)
        self._finish(cause)

    def _finish(self, cause: str = "") -> None:
        """End whatever is still open, once. No call outlives this."""
        if self._finished:
            return
        self._finished = True
        for timer in self._timers:
            timer.cancel()
        unseen = [step for step in self.open_steps() if step.call.call_id not in self._seen]
        for step in self.open_steps():
            if seen := self._seen.get(step.call.call_id):  # `ensure` or a hook is still at work
                outcome = CallState.CANCELLED if step in self._guards else seen.outcome
                self._end(step, CallResult(outcome, "its result is unavailable"))
            else:
                self._end(step, CallResult(CallState.UNKNOWN, cause))
        if self.side_effects and self._steps and self._steps[0].record.state is CallState.UNKNOWN:
            self._dispatcher.unconfirmed.add(self.batch, self._steps[0].record, self.task)
        else:
            if self._journal:
                self._journal.close_batch(self.batch.batch_id)
            if unseen:
                self.task.cancel()
            if unseen and not self.cancelled:
                self._dispatcher.send_cancel(self.batch)
        if self.sent:
            records = tuple(step.record for step in self._steps if step.call in self.batch.calls)
            self._caller.emit(BatchEnded(self.batch, records))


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
