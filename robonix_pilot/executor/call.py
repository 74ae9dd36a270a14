"""One running call: its record, its halt, and the watch on it until it is seen to end."""

from __future__ import annotations

import asyncio
import dataclasses
import json
import logging
import time
from collections.abc import Callable

from robonix_pilot.core.calls import LEFT_OUT, MAX_RESULT_CHARS, CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.text import shorten
from robonix_pilot.core.waits import Flag
from robonix_pilot.executor.driver import Operation, Report
from robonix_pilot.executor.store import OpenCall, Store, StoreError

log = logging.getLogger(__name__)

HALT_TIMEOUT_S = 4.0  # within the 5 s that a cancel waits by default
PROGRESS_PERIOD_S = 0.5


class _UnrecordedError(Exception):
    """The first note could not be stored, so the side effect has not begun."""


class RunningCall(Report):
    """`outcome` is what the pilot is told, within a deadline of a halt. `ended` may come later."""

    def __init__(
        self,
        operation: Operation,
        record: OpenCall,
        store: Store,
        *,
        read_only: bool = False,
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self.outcome: asyncio.Future[CallResult] = self._loop.create_future()
        self.contract_id = record.contract_id
        self.began = time.monotonic()
        self.ended = False
        self.released = Flag()  # it has ended, or nobody can see it end any more
        self._operation = operation
        self._record = record
        self._store = store
        self.read_only = read_only
        self._on_progress = on_progress
        self._next_progress = 0.0
        self._halted = False
        self._state_saved = bool(record.note)
        self._task: asyncio.Task[None] | None = None

    @property
    def watched(self) -> bool:
        """Whether its end may still be seen."""
        return not self.released

    @property
    def may_have_acted(self) -> bool:
        """False if it ended before it sent anything, or only changed the executor's own files."""
        return self._state_saved or not self._operation.notes_first

    def start(self) -> None:
        self._task = asyncio.create_task(self._watch())

    def abandon(self) -> None:
        """Stop watching. The record stays, for the next process."""
        if self._task is not None:
            self._task.cancel()

    def halt(self) -> None:
        if not self._halted and self.watched:
            self._halted = True
            # Queued behind the task's first step, so that `run` has begun.
            self._loop.call_soon(self._halt)

    def progress(self, text: str) -> None:
        if not self.outcome.done() and time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_PERIOD_S
            self._on_progress(text)

    def save_state(self, note: JsonObject) -> None:
        if self.read_only:
            return
        try:
            self._store.open_call(dataclasses.replace(self._record, note=note))
        except StoreError as error:
            if not self._state_saved:
                raise _UnrecordedError(error) from None
            log.warning("%s", error)  # the work has begun, and must still be followed
        self._state_saved = self._state_saved or bool(note)

    def outcome_unknown(self, cause: str) -> None:
        self._report_outcome(CallResult(CallState.UNKNOWN, cause))
        self.halt()

    def _halt(self) -> None:
        if not self.watched:
            return
        try:
            self._operation.halt()
        except Exception:
            log.exception("The driver of %s failed to halt", self._record.contract_id)
        if self.read_only:  # it has no effects to wait for
            self._end(CallResult(CallState.CANCELLED, "cancelled"))
            self.abandon()
        else:
            cause = f"it was asked to stop, and has not within {HALT_TIMEOUT_S:g} s"
            self._loop.call_later(HALT_TIMEOUT_S, self.outcome_unknown, cause)

    async def _watch(self) -> None:
        try:
            if not self._record.note and not self._operation.notes_first:
                self.save_state({})  # so that a crash cannot make it look ended
            result = await self._operation.run(self)
        except _UnrecordedError as error:
            result = CallResult(CallState.NOT_EXECUTED, f"it could not be recorded: {error}")
        except Exception as error:
            log.exception("The driver of %s failed", self._record.contract_id)
            if not self._halted:
                self._halted = True
                self._halt()
            result = CallResult(CallState.UNKNOWN, f"its driver failed: {error!r}")
        if result.outcome is CallState.UNKNOWN and not self.read_only:
            self.released.set()
            self._report_outcome(result)
        else:
            self._end(result)

    def _end(self, result: CallResult) -> None:
        if not self.read_only:
            self._store.close_call(self._record.plan_id, self._record.node)
        self.ended = True
        self.released.set()
        self._report_outcome(result)

    def _report_outcome(self, result: CallResult) -> None:
        if self.outcome.done():
            return
        if result.outcome is CallState.UNKNOWN:
            if self.read_only:
                result = CallResult(CallState.FAILED, result.text)
            else:
                log.warning("%s was not seen to end: %s", self._record.contract_id, result.text)
        self.outcome.set_result(_within_the_limit(result, read_only=self.read_only))


def _within_the_limit(result: CallResult, *, read_only: bool) -> CallResult:
    """A guard would take a part of a result for all of it, so no success is cut to fit."""
    if len(result.text) <= MAX_RESULT_CHARS:
        return result
    if result.outcome is not CallState.SUCCEEDED:
        return dataclasses.replace(result, text=shorten(result.text, MAX_RESULT_CHARS // 2))
    cause = (
        f"its result has {len(result.text):,} characters, and the limit is {MAX_RESULT_CHARS:,}; "
        "ask for less, or choose fewer fields with `result` in the capabilities file"
    )
    if read_only:
        return CallResult(CallState.FAILED, cause)
    # The robot has done it. To call that a failure would have it done again.
    return dataclasses.replace(result, text=json.dumps({LEFT_OUT: cause}))
