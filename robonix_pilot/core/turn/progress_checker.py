"""Counts rounds, failures and repeats, to end a turn that makes no progress."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.tasks import ErrorCode, TaskError

STEPWISE_PATIENCE = 4  # a scan of a room is the same small turn, many times


class ProgressChecker:
    """For one instruction."""

    def __init__(self, options: TurnOptions) -> None:
        self._options = options
        self._replies = self._failed_rounds = self._repeats = 0
        self._repeat_limit = options.max_repeats
        self._last_results: list[str] = []
        self._last_plan: list[str] = []
        self._last_failure: PlanStep | None = None
        self._done: set[str] = set()  # the side effects that have succeeded, and not failed since

    def check(self) -> None:
        """Before each request to the model. Raises TaskError at a limit."""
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
        if self._got_further(tried) or all(step.succeeded for step in tried):
            self._failed_rounds = 0
        if failures := [step for step in tried if step.failed]:
            self._failed_rounds += 1
            self._last_failure = failures[0]

    def _got_further(self, steps: Sequence[PlanStep]) -> bool:
        effects = [
            one for step in steps for one in (step, *step.descendants()) if one.has_side_effects
        ]
        new = {str(one.call) for one in effects if one.succeeded} - self._done
        self._done = (self._done | new) - {str(one.call) for one in effects if one.failed}
        return bool(new)


def _moves_by_an_amount(step: PlanStep) -> bool:
    has_number = any(type(value) in (int, float) for value in step.call.arguments.values())
    return has_number and step.succeeded and not step.traits.read_only
