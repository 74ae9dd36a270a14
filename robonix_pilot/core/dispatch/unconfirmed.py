"""STOP_UNCONFIRMED: the calls with side effects that were not seen to end."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.parts import Parts
from robonix_pilot.core.waits import Background, within

HEAD_START_S = 0.02
RECHECK_S = 1.0
CANCEL_DEADLINE_S = 15.0
HOW_TO_CLEAR = "See that the robot has stopped, then run `robonix-pilot stop --clear`"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _UnconfirmedCall:
    record: CallRecord
    watchers: tuple[asyncio.Task[None], ...]


class UnconfirmedStops:
    """The journal keeps each batch open for as long as it is in here, so a restart restores it."""

    def __init__(self, parts: Parts, background: Background, changed: Callable[[], None]) -> None:
        self._parts = parts
        self._background = background
        self._changed = changed
        self._calls: dict[str, _UnconfirmedCall] = {}
        self._asking: set[asyncio.Task[bool]] = set()

    @property
    def calls(self) -> tuple[CallRecord, ...]:
        return tuple(doubt.record for doubt in self._calls.values())

    def describe(self) -> str:
        return "; ".join(f"{record.call} was not seen to end" for record in self.calls)

    def add(self, batch: Batch, record: CallRecord, *readers: asyncio.Task[None]) -> None:
        """Keep asking the executor. `readers` may still see the end, and are dropped with it."""
        log.error("stop unconfirmed: %s was not seen to end. %s", record.call, HOW_TO_CLEAR)
        asking = self._background.spawn(self._keep_asking(batch))
        self._calls[batch.batch_id] = _UnconfirmedCall(record, (asking, *readers))
        self._changed()

    def release(self, batch_id: str, note: str) -> None:
        if doubt := self._calls.pop(batch_id, None):
            log.warning("%s: %s", doubt.record.call, note)
            self._parts.journal.close_batch(batch_id, note)
            for watcher in doubt.watchers:
                watcher.cancel()
            self._changed()

    def clear(self) -> str:
        """Returns what was cleared, in words."""
        doubts = self.describe()
        for batch_id in list(self._calls):
            self.release(batch_id, "an operator vouched that it has stopped")
        return f"cleared: {doubts}" if doubts else "there was no unconfirmed stop"

    def ask_to_stop(self, batch: Batch) -> None:
        asking = self._background.spawn(self._ask(batch))
        self._asking.add(asking)
        asking.add_done_callback(self._asking.discard)

    async def let_cancels_pass(self) -> None:
        """A cancel needs several passes of the loop to leave. Bookkeeping can wait that long."""
        if self._asking:
            await asyncio.wait(self._asking, timeout=HEAD_START_S)

    async def _ask(self, batch: Batch) -> bool:
        try:
            return await within(CANCEL_DEADLINE_S, self._parts.executor.cancel(batch))
        except Exception as error:  # noqa: BLE001 - whatever went wrong, nothing is confirmed
            log.warning("the executor did not take a cancel: %r", error)
            return False

    async def _keep_asking(self, batch: Batch) -> None:
        while not await self._ask(batch):  # noqa: ASYNC110 - the executor sends no event
            await asyncio.sleep(RECHECK_S)
        self.release(batch.batch_id, "the executor has since confirmed that it ended")
