"""One call of a reply, from the model's words to its one outcome."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.calls import Call, CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import sanitize


class PlanStep:
    def __init__(self, call: Call, traits: Traits, changed: Callable[[PlanStep], None]) -> None:
        self.call = call
        self.traits = traits
        self.record = CallRecord(call)
        self.result: CallResult | None = None
        self.fatal: TaskError | None = None  # set before the step ends, if that ends the task
        self.builtin = False  # the pilot serves it itself
        self.is_job = False
        self.early_start_failed = False
        self.cancel_reason = ""
        self.withdrawn = False  # the planner itself cancelled it, so it is no failure
        self.vetoed = False  # an operator cancelled it, so the planner may not repeat it
        self.halt: Callable[[PlanStep], None] | None = None  # set by whoever runs it
        self.ended = asyncio.Event()
        self._changed = changed

    @property
    def running(self) -> bool:
        """It has been handed over to be run, and has not ended."""
        return self.halt is not None and self.result is None

    @property
    def succeeded(self) -> bool:
        return self.record.state is CallState.SUCCEEDED

    @property
    def failed(self) -> bool:
        return self.result is not None and not self.succeeded and not self.withdrawn

    def await_operator(self) -> None:
        self._update(replace(self.record, state=CallState.WAITING))

    def begin(self, *, early: bool) -> None:
        state = CallState.PENDING if self.is_job else CallState.RUNNING
        self._update(replace(self.record, state=state, started=time.time(), started_early=early))

    def progress(self, text: str) -> None:
        if self.result is None:
            self._update(replace(self.record, detail=sanitize(text[:500])))

    def become_job(self) -> None:
        self.is_job = True
        if self.record.state is CallState.RUNNING:
            self._update(replace(self.record, state=CallState.PENDING))

    def cancel(self, reason: str) -> None:
        """Ask a running step to stop. Whoever runs it ends it, within a deadline."""
        if self.running and self.halt and not self.cancel_reason:
            self.cancel_reason = reason
            self.halt(self)

    def hand_back(self) -> None:
        """Undo an early start that came to nothing, so that the step can start again."""
        self.halt = None
        self.early_start_failed = True
        self._update(CallRecord(self.call))

    def skip(self, reason: str) -> None:
        self.end(CallResult(CallState.NOT_EXECUTED, reason))

    def reject(self, reason: str) -> None:
        self.end(CallResult(CallState.REJECTED, reason))

    def end(self, result: CallResult) -> None:
        """Only the first outcome counts."""
        if self.result is not None:
            return
        text = sanitize(result.text)
        self.result = replace(result, text=text)
        self.ended.set()
        self._update(replace(self.record, state=result.outcome, detail=text, finished=time.time()))

    def _update(self, record: CallRecord) -> None:
        self.record = record
        self._changed(self)
