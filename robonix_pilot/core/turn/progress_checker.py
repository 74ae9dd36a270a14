"""Counts rounds, failures and repeats, to see whether a turn makes progress."""

from __future__ import annotations

import json
from collections.abc import Sequence

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.tasks import ErrorCode, TaskError

STEPWISE_PATIENCE = 4  # a scan of a room is the same small turn, many times


class ProgressChecker:
    """Counts from the latest instruction. Each check raises TaskError at its limit."""

    def __init__(self, options: TurnOptions) -> None:
        self._options = options
        self._failed_side_effects: dict[tuple[str, str], PlanStep] = {}  # and not made good since
        self.start_again()

    def start_again(self) -> None:
        """A new instruction resets the counters. Earlier failed calls still count as failed."""
        self._replies = self._failed_rounds = self._repeats = 0
        self._repeat_limit = self._options.max_repeats
        self._last_results: list[str] = []
        self._last_plan: list[str] = []
        self._last_failure: PlanStep | None = None

    def check(self) -> None:
        """Before each request to the model."""
        options = self._options
        if self._failed_rounds >= options.max_failed_rounds and self._last_failure:
            cause = self._last_failure.record.describe()
            message = f"{self._failed_rounds} rounds in a row failed; at last {cause}"
            raise TaskError(ErrorCode.FAILURE_LIMIT, message)
        if self._repeats >= self._repeat_limit:
            message = f"the model made the same calls {self._repeats} times in a row"
            raise TaskError(ErrorCode.REPEAT_LIMIT, f"{message}: {self._last_plan[0]:.200}")
        if self._replies >= options.max_rounds:
            raise TaskError(
                ErrorCode.ROUND_LIMIT, f"the task was not done in {self._replies} rounds"
            )

    def count_reply(self, steps: Sequence[PlanStep]) -> None:
        self._replies += 1
        if steps:
            plan = [str(step.call) for step in steps]
            results = [step.record.detail for step in steps if step.succeeded]
            same = (plan, results) == (self._last_plan, self._last_results)
            self._repeats = self._repeats + 1 if same else 1
            self._last_plan, self._last_results = plan, results
            patience = STEPWISE_PATIENCE if any(map(_moves_by_an_amount, steps)) else 1
            self._repeat_limit = patience * self._options.max_repeats
            self.count_outcomes(steps)

    def count_outcomes(self, steps: Sequence[PlanStep]) -> None:
        """Of one reply, or of a job that has ended."""
        tried = [step for step in steps if step.tried]
        self.note_side_effects(tried)
        if failures := [step for step in tried if step.failed]:
            self._failed_rounds += 1
            self._last_failure = failures[0]
        elif all(step.succeeded for step in tried):
            self._failed_rounds, self._last_failure = 0, None

    def note_side_effects(self, steps: Sequence[PlanStep]) -> None:
        for step in steps:
            if step.succeeded:
                self._failed_side_effects.pop(_aim(step), None)
                self._failed_side_effects.pop((step.call.name, ""), None)
            elif step.failed and step.has_side_effects:
                self._failed_side_effects[_aim(step)] = step

    def unresolved(self) -> CallRecord | None:
        """A failed call that was never made good."""
        step = next(iter(self._failed_side_effects.values()), self._last_failure)
        return step.record if step else None


def _aim(step: PlanStep) -> tuple[str, str]:
    """What a call was meant to do. A second try may change the numbers, but not the words."""
    without_numbers = json.loads(
        step.call.arguments_json, parse_int=lambda _: None, parse_float=lambda _: None
    )
    words = {name: value for name, value in without_numbers.items() if value is not None}
    return step.call.name, "" if step.malformed else json.dumps(words, sort_keys=True)


def _moves_by_an_amount(step: PlanStep) -> bool:
    has_number = any(type(value) in (int, float) for value in step.call.arguments.values())
    return has_number and step.succeeded and not step.traits.read_only
