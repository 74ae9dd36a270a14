"""STOP_UNCONFIRMED: the calls with side effects that were not seen to end."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import Background

RECHECK_S = 1.0
HOW_TO_CLEAR = "See that the robot has stopped, then run `robonix-pilot stop --clear`"

log = logging.getLogger(__name__)


class UnconfirmedStops:
    """The journal keeps each batch open for as long as it is in here, so a restart restores it."""

    def __init__(
        self,
        journal: Journal,
        cancel: Callable[[Batch], Awaitable[bool]],
        background: Background,
        on_change: Callable[[], None],
    ) -> None:
        self._journal = journal
        self._cancel = cancel
        self._background = background
        self._on_change = on_change
        self._batches: dict[str, tuple[CallRecord, list[asyncio.Task[None]]]] = {}

    @property
    def calls(self) -> tuple[CallRecord, ...]:
        return tuple(record for record, _ in self._batches.values())

    def describe(self) -> str:
        return "; ".join(f"{record.call} was not seen to end" for record in self.calls)

    def add(self, batch: Batch, record: CallRecord, *readers: asyncio.Task[None]) -> None:
        """Keep cancelling it. `readers` may still see the end, and are dropped with it."""
        log.error("stop unconfirmed: %s was not seen to end. %s", record.call, HOW_TO_CLEAR)
        cancelling = self._background.spawn(self._keep_cancelling(batch))
        self._batches[batch.batch_id] = record, [cancelling, *readers]
        self._on_change()

    def release(self, batch_id: str, note: str) -> None:
        if batch_id in self._batches:
            record, tasks = self._batches.pop(batch_id)
            log.warning("%s: %s", record.call, note)
            self._journal.close_batch(batch_id, sanitize(note))
            for task in tasks:
                task.cancel()
            self._on_change()

    def clear(self) -> str:
        """Returns what was cleared, in words."""
        cleared = self.describe()
        for batch_id in list(self._batches):
            self.release(batch_id, "an operator vouched that it has stopped")
        return f"cleared: {cleared}" if cleared else "there was no unconfirmed stop"

    async def _keep_cancelling(self, batch: Batch) -> None:
        while not await self._cancel(batch):  # noqa: ASYNC110 - the executor sends no event
            await asyncio.sleep(RECHECK_S)
        self.release(batch.batch_id, "the executor has since confirmed that it ended")
