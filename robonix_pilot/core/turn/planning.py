"""A turn's requests to its planner, and what happens when one fails."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from robonix_pilot.core.chat import CallClosed, Fault, ModelError, Reply, Request, TextDelta
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.ports import Planner
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.turn.context import TurnContext
from robonix_pilot.core.turn.model_request import request_reply
from robonix_pilot.core.turn.prompt_builder import PromptBuilder


class Planning:
    def __init__(
        self, turn: TurnContext, planners: Sequence[Planner], prompt: PromptBuilder
    ) -> None:
        """Each planner after the first is a fallback for the one before it."""
        self.planner, *self._fallbacks = planners
        self._prompt = prompt
        self._transcript = turn.transcript
        self._reporter = turn.reporter
        self._guard = turn.interrupt.guard
        self._options = turn.options
        self._retries = 0
        self._overflowed = False

    async def prepare(self) -> tuple[Toolbox, Request]:
        return await self._guard(self._prompt.prepare(self.planner))

    async def ask(self, request: Request, hear: Callable[[TextDelta | CallClosed], None]) -> Reply:
        planner, reporter = self.planner, self._reporter
        if planner.reads_history:
            reporter.wait_for(Wait.MODEL)
        counted = reporter if planner.reads_history else None
        reply = await self._guard(request_reply(counted, planner.propose, request, hear))
        self._retries, self._overflowed = 0, False
        self._prompt.measure(reply.usage)
        return reply

    async def compact(self) -> bool:
        window = await self._guard(self.planner.context_window())
        return await self._guard(self._prompt.compact(self.planner, window, forced=True))

    def will_resend(self, error: ModelError) -> bool:
        """Whether `recover` leads to the same request again."""
        return error.fault is Fault.TRANSIENT and self._may_retry(error)

    async def recover(self, error: ModelError) -> None:
        """Return when another attempt is worth making. Otherwise raise TaskError."""
        reporter, delay, may_retry = self._reporter, self._delay(error), self._may_retry(error)
        self._retries += 1
        if error.fault is Fault.OVERFLOW and not self._overflowed:
            shrunk = await self._guard(self._prompt.shrink(self.planner))
            self._overflowed = True
            if shrunk:
                return
        if error.fault is Fault.TRUNCATED and may_retry:
            reporter.notice(str(error))
            self._transcript.note(prompts.CUT_OFF)
        elif error.fault is Fault.TRANSIENT and may_retry:
            reporter.wait_for(Wait.RETRY, f"{error}; trying again in {delay:g} s")
            await self._guard(asyncio.sleep(delay))
        elif self._fallbacks:
            reporter.notice(f"{error}; changing to the fallback model")
            self.planner, self._retries = self._fallbacks.pop(0), 0
        else:
            if error.fault is Fault.PERMANENT:
                # A picture may be the cause, and would fail the next task too.
                self._transcript.prune_images(0)
            raise TaskError(ErrorCode.MODEL_FAILED, str(error)) from error

    def _delay(self, error: ModelError) -> float:
        doubled = self._options.retry_delay_s * 2.0 ** min(self._retries, 20)
        backoff = min(doubled, self._options.max_retry_wait_s)
        return backoff if error.retry_after_s is None else error.retry_after_s

    def _may_retry(self, error: ModelError) -> bool:
        soon_enough = self._delay(error) <= self._options.max_retry_wait_s
        return self._retries < self._options.model_retries and soon_enough
