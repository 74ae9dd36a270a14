"""Counts rounds, failures and repeats, to see whether a turn makes progress."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.tasks import ErrorCode, TaskError


class ProgressChecker:
    """Counts from the latest instruction. Each check raises TaskError at its limit."""

    def __init__(self, options: TurnOptions) -> None:
        self._options = options
        self._failed_side_effects: dict[
            str, PlanStep
        ] = {}  # side effects that failed and have not worked since
        self.start_again()

    def start_again(self) -> None:
        """A new instruction resets the counters. Earlier failed calls still count as failed."""
        self._replies = self._failed_rounds = self._repeats = 0
        self._last_plan: list[str] = []
        self._last_failure: PlanStep | None = None

    def check(self) -> None:
        """Before each request to the model."""
        options = self._options
        if self._failed_rounds >= options.max_failed_rounds and self._last_failure:
            cause = self._last_failure.record.describe()
            message = f"{self._failed_rounds} rounds in a row failed; at last {cause}"
            raise TaskError(ErrorCode.FAILURE_LIMIT, message)
        if self._repeats >= options.max_repeats:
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
            self._repeats = self._repeats + 1 if plan == self._last_plan else 1
            self._last_plan = plan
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
                self._failed_side_effects.pop(step.call.name, None)
            elif step.failed and step.has_side_effects:
                self._failed_side_effects[step.call.name] = step

    def unresolved(self) -> CallRecord | None:
        """A failed call that was never made good."""
        step = next(iter(self._failed_side_effects.values()), self._last_failure)
        return step.record if step else None
