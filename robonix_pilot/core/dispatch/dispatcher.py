"""The only way from a call to the executor, and the only writer of a call's state."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from robonix_pilot.core.calls import Batch, CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.dispatch.batch_execution import BatchExecution
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.guards import CallGuard
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR, UnconfirmedStops
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.ports import Executor
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import Background, within

CANCEL_DEADLINE_S = 15.0
CANCEL_HEAD_START_S = 0.02
EARLY_READ_GRACE_S = 0.25

log = logging.getLogger(__name__)

_S = CallState
_UNSENT = {_S.REJECTED, _S.NOT_EXECUTED}
_ENDS = {state for state in CallState if state.final}
TRANSITIONS = {
    _S.PLANNED: {_S.WAITING, _S.RUNNING, _S.PENDING, *_UNSENT},
    _S.WAITING: {_S.RUNNING, _S.PENDING, _S.SUCCEEDED, _S.FAILED, *_UNSENT},  # a question ends here
    _S.RUNNING: {_S.PENDING, _S.PLANNED, *_ENDS},  # back, after an early start that sent nothing
    _S.PENDING: _ENDS,
}


class Dispatcher:
    """All sessions share it."""

    def __init__(
        self,
        executor: Executor,
        journal: Journal,
        hooks: CallHooks,
        guard_for: Callable[[PlanStep], CallGuard | None],
        options: TurnOptions,
        read_stops: Callable[[], Awaitable[None]],
        on_unconfirmed_change: Callable[[], None],
    ) -> None:
        """`read_stops` returns once each stop that has reached this computer has taken effect."""
        self.last_motion = 0.0  # time.monotonic() at which a side effect last ended
        self._background = Background()
        self.unconfirmed = UnconfirmedStops(
            journal, self.send_cancel, self._background, on_unconfirmed_change
        )
        self._executor = executor
        self._journal = journal
        self._hooks = hooks
        self.guard_for = guard_for
        self._options = options
        self._read_stops = read_stops
        self._runs: dict[PlanStep, BatchExecution | asyncio.Task[None]] = {}
        self._admitted: set[PlanStep] = set()  # these hold their resources
        self._cancels: set[asyncio.Task[bool]] = set()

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
        run = self._runs[step]
        if not isinstance(run, BatchExecution):
            run.cancel()
            self._cancel_served(step)
        elif not run.sent:
            self.skip(step, reason)
            run.finish_if_all_ended()
        elif run.early and not run.side_effects:
            # A read that is nearly done is worth keeping, and harms nothing meanwhile.
            run.finish_after(EARLY_READ_GRACE_S, "it was given up")
        else:
            self.cancel_if_all_agree(run)

    def _cancel_served(self, step: PlanStep) -> None:
        """A program has ended only once its latest call has: see `end`."""
        child, reason = step.child, step.cancel_reason
        if child is None or child.result is not None:
            self.end(step, CallResult(CallState.CANCELLED, reason))
        elif child.dispatched:
            self.cancel(child, reason, withdrawn=step.withdrawn, vetoed=step.vetoed, alone=True)
        else:
            self.skip(child, reason)

    def cancel_if_all_agree(self, run: BatchExecution) -> None:
        """The executor cancels whole batches, so one read's timeout waits for its neighbours."""
        steps = run.open_steps()
        if steps and not run.cancelled and all(step.cancel_reason for step in steps):
            run.cancelled = True
            self.send_cancel(run.batch)
            seconds = self._options.stop_timeout_s
            run.finish_after(seconds, f"it was not seen to end within {seconds:g} s of the cancel")

    def send_cancel(self, batch: Batch) -> asyncio.Task[bool]:
        """Its result is true if each call of the batch has been seen to end."""

        async def send() -> bool:
            try:
                return await within(CANCEL_DEADLINE_S, self._executor.cancel(batch))
            except Exception as error:  # noqa: BLE001 - whatever went wrong, nothing is confirmed
                log.warning("the executor did not take a cancel: %r", error)
                return False

        sending = self._background.spawn(send())
        self._cancels.add(sending)
        sending.add_done_callback(self._cancels.discard)
        return sending

    async def let_cancels_leave(self) -> None:
        """A cancel needs several passes of the loop to leave. Bookkeeping can wait that long."""
        if self._cancels:
            await asyncio.wait(self._cancels, timeout=CANCEL_HEAD_START_S)

    def close(self) -> None:
        self._background.cancel_all()

    # Starting.

    def running(self) -> list[PlanStep]:
        """The calls that have been admitted, and have not ended."""
        return [step for step in self._runs if step in self._admitted]

    def send(self, steps: Sequence[PlanStep], round_: int, *, early: bool) -> None:
        """Send checked calls to the executor as one batch."""
        run = BatchExecution(self, steps, round_, self._options.call_timeout_s, early=early)
        for step in steps:
            step.dispatched, self._runs[step] = True, run
        work = run.run(self._executor, self._journal, self._hooks, self._read_stops)
        run.task = self._background.spawn(work)

    def serve(
        self, step: PlanStep, work: Callable[[], Awaitable[CallResult]], *, early: bool
    ) -> None:
        """Run one of the pilot's own tools. `work` may raise only TaskError."""

        async def run() -> None:
            try:
                self.end(step, await work())
            except TaskError as fatal:
                self.end(step, CallResult(CallState.FAILED, str(fatal)), fatal)

        if step.traits.background:
            self._admitted.add(step)

        step.dispatched, self._runs[step] = True, self._background.spawn(run())
        self.begin(step, early=early)

    def check(self, step: PlanStep) -> list[PlanStep]:
        """Raise RefusedError if the call may not start. Returns the jobs that it would replace."""
        if self.unconfirmed.calls and not step.traits.read_only:
            cause = f"the robot may still be moving ({self.unconfirmed.describe()})"
            raise RefusedError(f"{cause}, so only read-only tools work. {HOW_TO_CLEAR}")
        replaced = []
        for holder in self.running():
            shared = set(holder.traits.resources) & set(step.traits.resources)
            if shared and holder is not step and _replaces(step, holder):
                replaced.append(holder)
            elif shared and holder is not step:
                raise RefusedError(
                    f"{', '.join(sorted(shared))} is held by job {holder.call.call_id}"
                    f" ({holder.call}). Wait for it, or stop it with cancel_job"
                )
        return replaced

    async def admit(self, step: PlanStep) -> None:
        """Give the call its resources. Raises RefusedError."""
        while step.running and (replaced := self.check(step)):
            own = replaced[0].caller is step.caller
            self.cancel(replaced[0], f"{step.call} replaced it", withdrawn=own)
            await replaced[0].ended.wait()
        if step.running:
            self._admitted.add(step)

    # The changes of a call's state.

    def await_operator(self, step: PlanStep) -> None:
        self._change(step, CallState.WAITING)

    def adopt(self, parent: PlanStep, child: PlanStep) -> None:
        parent.child, child.parent = child, parent

    def update(self, step: PlanStep, capability: Capability) -> None:
        step.traits = capability.traits
        if capability.then:
            step.builtin = step.composite = True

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

    def allow_replacing(self, job: PlanStep) -> None:
        job.replaceable = True

    def time_out(self, step: PlanStep, seconds: float) -> None:
        run = self._runs.get(step)
        if isinstance(run, BatchExecution) and not step.cancel_reason:
            step.cancel_reason = f"it timed out after {seconds:g} s"
            self.cancel_if_all_agree(run)

    def hand_back(self, step: PlanStep) -> None:
        """Undo an early start that came to nothing, so that the call can start again."""
        self._release(step)
        step.dispatched, step.early_start_failed = False, True
        self._change(step, CallState.PLANNED, detail="", started=0.0, started_early=False)

    def skip(self, step: PlanStep, reason: str, fatal: TaskError | None = None) -> None:
        self.end(step, CallResult(CallState.NOT_EXECUTED, reason), fatal)

    def reject(self, step: PlanStep, reason: str, *, malformed: bool = False) -> None:
        step.malformed = malformed
        self.end(step, CallResult(CallState.REJECTED, reason))

    def end(self, step: PlanStep, result: CallResult, fatal: TaskError | None = None) -> None:
        """Only the first outcome counts."""
        if step.result is not None:
            return
        self._release(step)
        step.result, step.fatal = replace(result, text=sanitize(result.text)), fatal
        step.ended.set()
        self._change(step, result.outcome, detail=step.result.text, finished=time.time())
        if step.parent and step.parent.cancel_reason:
            self._cancel_served(step.parent)

    def _release(self, step: PlanStep) -> None:
        self._runs.pop(step, None)
        self._admitted.discard(step)

    def _change(self, step: PlanStep, state: CallState, **fields: Any) -> None:
        before: CallRecord = step.record
        if state is not before.state and state not in TRANSITIONS.get(before.state, ()):
            raise RuntimeError(f"{step.call} cannot go from {before.state} to {state}")
        step.record = replace(before, state=state, **fields)
        step.on_change(step)


def _replaces(step: PlanStep, job: PlanStep) -> bool:
    """After "no, go to the office", a new drive takes the place of the one that is running."""
    if job.caller.automatic and not step.caller.automatic:
        return True  # a routine gives way to a person
    same_kind = step.traits.background or step.call.name == job.call.name
    is_new = str(step.call) != str(job.call)
    return job.root.replaceable and job.caller is step.caller and same_kind and is_new
