"""The policy's `until`: a long call is stopped when its work is done, and has then succeeded."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.dispatch.step import Cause, Eyes, PlanStep
from robonix_pilot.core.geometry import Point
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.state.conditions import QUOTED_CHARS, Readings
from robonix_pilot.core.state.reader import StateReader
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import shorten


class Until:
    """For one try of one call. Its methods raise RefusedError if the end cannot be told."""

    def __init__(self, step: PlanStep, state: StateReader) -> None:
        self._clauses, self._questions = step.target.guards.until, step.target.guards.questions
        self._step = step
        self._state = state
        self._looks: list[asyncio.Task[str]] = []
        self.reads = {name for clause in self._clauses for name in clause.reads}
        self.goal: Point | None = None
        self.reached = False

    def __bool__(self) -> bool:
        return bool(self._clauses or self._questions)

    def __str__(self) -> str:
        facts = [f"`{shorten(one.text, QUOTED_CHARS)}` holds" for one in self._clauses]
        return " and ".join([*facts, *(_answer(one, "yes") for one in self._questions)])

    async def holds_at_start(self, readings: Readings) -> bool:
        """Each question is asked in any case: nothing starts whose end could not be seen."""
        self.reached = not any([self._why_false(readings), await self._why_no()])
        if self.reached:  # a pushed value is no evidence
            self.reached = not await self._why_false_now()
        return self.reached

    @contextmanager
    def looking(self) -> Iterator[None]:
        self._looks = [asyncio.create_task(self._wait_for_yes(one)) for one in self._questions]
        try:
            yield
        finally:
            for look in self._looks:
                if not look.cancel():
                    look.exception()

    def is_reached(self, readings: Readings) -> bool:
        answers = [look.result() for look in self._looks if look.done()]
        self.reached = not self._why_false(readings) and len(answers) == len(self._looks)
        return self.reached

    async def why_not_at_end(self) -> str:
        """For a call that reports success. This one raises nothing."""
        try:
            return "" if self.reached else await self._why_false_now() or await self._why_no()
        except RefusedError as refusal:
            return str(refusal)

    async def _why_false_now(self) -> str:
        return self._why_false(await self._state.read(self.reads, time.monotonic()))

    def _why_false(self, readings: Readings) -> str:
        """One false clause decides, as in CEL, but not if a reading is lost."""
        given = readings, self._step.call.arguments, self.goal
        values = [(clause, clause.evaluate(*given)) for clause in self._clauses]
        false = next((clause for clause, value in values if value is False), None)
        for clause, value in values:
            is_lost = any(readings[name].problem for name in clause.reads)
            if isinstance(value, str) and (is_lost or false is None):
                raise RefusedError(f"policy: {clause.why_false(*given)}")
        return false.why_false(*given) if false else ""

    async def _why_no(self) -> str:
        for question in self._questions:
            with self._eyes() as eyes:
                if not await eyes.says_yes(question):
                    return _answer(question, "no")
        return ""

    async def _wait_for_yes(self, question: str) -> str:
        with self._eyes() as eyes:
            return await eyes.wait_for_yes(question)

    @contextmanager
    def _eyes(self) -> Iterator[Eyes]:
        try:
            if self._step.caller.eyes is None:
                raise RefusedError("only a task can look")
            yield self._step.caller.eyes
        except (RefusedError, ModelError, TaskError) as error:
            raise RefusedError(f"policy: the question of `until` has no answer: {error}") from None


def after_done(step: PlanStep, result: CallResult) -> CallResult:
    """The outcome of a call that `until` has stopped. A failure or a doubt stays what it is."""
    reason, step.cancel_reason, step.cause = step.cancel_reason, "", Cause.OTHER
    if result.outcome is not CallState.CANCELLED or result.preempted:
        return result
    if any(one.record.state is CallState.UNKNOWN for one in step.descendants()):
        return replace(result, text=f"{reason}, but one of its calls was not seen to end")
    text = f"it is done: {reason}" + (f" ({result.text})" if result.text else "")
    return replace(result, outcome=CallState.SUCCEEDED, text=text)


def _answer(question: str, word: str) -> str:
    return f'the answer to "{shorten(question, QUOTED_CHARS)}" is {word}'
