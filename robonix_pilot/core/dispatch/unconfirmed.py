"""Cancels on their way, and STOP_UNCONFIRMED: the side effects that were not seen to end."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.ports import Executor
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import Person
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import Background, within

CANCEL_DEADLINE_S = 15.0
CANCEL_HEAD_START_S = 0.02
RECHECK_S = 1.0
HOW_TO_CLEAR = "See that the robot has stopped, then run `robonix-pilot stop --clear`"

log = logging.getLogger(__name__)


class UnconfirmedStops:
    """The journal keeps each batch open for as long as it is in here, so a restart restores it."""

    def __init__(
        self,
        executor: Executor,
        journal: Journal,
        background: Background,
        on_change: Callable[[], None],
    ) -> None:
        self._journal = journal
        self._executor = executor
        self._background = background
        self._on_change = on_change
        self._batches: dict[str, tuple[CallRecord, list[asyncio.Task[None]]]] = {}
        self._cancels: set[asyncio.Task[bool]] = set()

    @property
    def calls(self) -> tuple[CallRecord, ...]:
        return tuple(record for record, _ in self._batches.values())

    def describe(self) -> str:
        return "; ".join(f"{record.call} was not seen to end" for record in self.calls)

    def send_cancel(self, batch: Batch) -> asyncio.Task[bool]:
        """Its result is true if each call of the batch has been seen to end."""
        # Started here, and not by `within`, so that it leaves one pass of the loop sooner.
        asking = asyncio.ensure_future(self._executor.cancel(batch))

        async def send() -> bool:
            try:
                return await within(CANCEL_DEADLINE_S, asking)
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

    def add(self, batch: Batch, record: CallRecord, *readers: asyncio.Task[None]) -> None:
        """Keep cancelling it. `readers` may still see the end, and are dropped with it."""
        log.error("stop unconfirmed: %s was not seen to end. %s", record.call, HOW_TO_CLEAR)
        cancelling = self._background.spawn(self._keep_cancelling(batch))
        self._batches[batch.batch_id] = record, [cancelling, *readers]
        self._on_change()

    def release(self, batch_id: str, note: str, cleared_by: str | None = None) -> None:
        if batch_id in self._batches:
            record, tasks = self._batches.pop(batch_id)
            log.warning("%s: %s", record.call, note)
            self._journal.close_batch(batch_id, sanitize(note), cleared_by)
            for task in tasks:
                task.cancel()
            self._on_change()

    def clear(self, by: Person) -> str:
        """Returns what was cleared, in words."""
        cleared = self.describe()
        for batch_id in list(self._batches):
            self.release(batch_id, f"{by} vouched that it has stopped", by.name)
        return f"cleared: {cleared}" if cleared else "there was no unconfirmed stop"

    async def _keep_cancelling(self, batch: Batch) -> None:
        while not await self.send_cancel(batch):  # noqa: ASYNC110 - the executor sends no event
            await asyncio.sleep(RECHECK_S)
        self.release(batch.batch_id, "the executor has since confirmed that it ended")
