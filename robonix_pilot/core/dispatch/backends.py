"""The last step of a call's path: the executor, or the pilot's own tools."""

from __future__ import annotations

import asyncio
import math
import uuid
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Protocol

from robonix_pilot.core.calls import (
    Batch,
    CallEnded,
    CallProgress,
    CallRecord,
    CallResult,
    CallState,
)
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import UnconfirmedStops
from robonix_pilot.core.events import BatchEnded, BatchSent
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.ports import Executor
from robonix_pilot.core.storage import Journal, OpenBatch

Updates = AsyncGenerator[CallProgress | CallEnded, None]


class Backend(Protocol):
    """Carries out one batch."""

    call_timeout_s: float  # unless the trait timeout_s says otherwise
    stop_timeout_s: float

    def record(self) -> None:
        """Write to the journal whatever a restart would need to stop the batch."""

    def execute(self) -> Updates: ...

    def halt(self) -> None:
        """Ask the batch to stop, without waiting. `execute` still reports the outcomes."""

    def close(self, records: Sequence[CallRecord], reader: asyncio.Task[None]) -> bool:
        """Each call has its outcome. Returns whether `reader` should go on watching for an end."""

    def ended_late(self, result: CallResult) -> None:
        """A call whose outcome was unknown has now been seen to end."""


@dataclass(frozen=True)
class Link:
    executor: Executor
    journal: Journal
    stops: UnconfirmedStops
    options: TurnOptions


class ExecutorBackend:
    def __init__(self, steps: Sequence[PlanStep], round_: int, link: Link) -> None:
        self._caller = caller = steps[0].caller
        self._records = tuple(step.record for step in steps)
        calls = tuple(step.call for step in steps)
        self._batch = Batch(
            uuid.uuid4().hex,
            caller.session_id,
            round_,
            calls,
            caller.auth_token,
            not caller.turn_id,
        )
        self._side_effects = bool(caller.turn_id) and any(one.has_side_effects for one in steps)
        self._link = link
        self._recorded = self._sent = False
        self.call_timeout_s = link.options.call_timeout_s
        self.stop_timeout_s = link.options.stop_timeout_s

    def record(self) -> None:
        if self._caller.turn_id:
            opened = OpenBatch(self._batch, self._side_effects, self._records)
            self._link.journal.open_batch(self._caller.turn_id, opened)
            self._recorded = True

    def execute(self) -> Updates:
        self._sent = True
        self._caller.emit(BatchSent(self._batch))
        return self._link.executor.execute(self._batch)

    def halt(self) -> None:
        self._link.stops.send_cancel(self._batch)

    def close(self, records: Sequence[CallRecord], reader: asyncio.Task[None]) -> bool:
        unknown = [record for record in records if record.state is CallState.UNKNOWN]
        if unconfirmed := bool(self._side_effects and unknown):
            self._link.stops.add(self._batch, unknown[0], reader)
        elif self._recorded:
            self._link.journal.close_batch(self._batch.batch_id)
        if self._sent:
            self._caller.emit(BatchEnded(self._batch, tuple(records)))
        return unconfirmed

    def ended_late(self, result: CallResult) -> None:
        note = f"it has since ended as {result.outcome.value}: {result.text:.200}"
        self._link.stops.release(self._batch.batch_id, note)


class LocalBackend:
    """One call of a built-in tool or a routine. It has ended only once its own calls have."""

    call_timeout_s = stop_timeout_s = math.inf  # its task, and each of its own calls, has a limit

    def __init__(self, step: PlanStep) -> None:
        self._step = step
        self._work: asyncio.Task[CallResult] | None = None
        self._halted: asyncio.Future[CallResult] = asyncio.get_running_loop().create_future()

    def record(self) -> None:
        """Nothing of it outlives the process."""

    async def execute(self) -> Updates:
        step = self._step
        if not self._halted.done():
            self._work = asyncio.create_task(step.caller.serve(step))
        # A library may take long to give up its work, so a halt does not wait for that.
        either = [future for future in (self._work, self._halted) if future]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.halt()
        if step.children:
            await step.children[-1].ended.wait()
        ended = self._halted if self._halted.done() else either[0]
        yield CallEnded(step.call.call_id, ended.result())

    def halt(self) -> None:
        if not self._halted.done() and (self._work is None or self._work.cancel()):
            self._halted.set_result(CallResult(CallState.CANCELLED))

    def close(self, records: Sequence[CallRecord], reader: asyncio.Task[None]) -> bool:
        self.halt()
        return False

    def ended_late(self, result: CallResult) -> None:
        """Its outcome is never unknown."""
