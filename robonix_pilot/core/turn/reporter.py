"""The tasks that share one turn, and the events that they are sent."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from robonix_pilot.core.chat import Usage
from robonix_pilot.core.events import Admission, Body, ModelCalled, Notice, Sentence, StatusChanged
from robonix_pilot.core.tasks import ErrorCode, State, TaskError, Wait
from robonix_pilot.core.turn.speech import sentences
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.task_options import Budget


class TurnReporter:
    def __init__(self, lead: Submission, budget: Budget, on_usage: Callable[[Usage], None]) -> None:
        self.usage = Usage()
        self._on_usage = on_usage
        self._budget = budget
        self.lead = lead
        self.submissions = [lead]
        self.session_id = lead.task.session_id
        self.turn_id = lead.task.task_id
        self.last_event = time.monotonic()

    @property
    def task_ids(self) -> list[str]:
        return [one.task.task_id for one in self.submissions]

    @property
    def auth_token(self) -> str:
        tokens = [one.task.auth_token for one in self.submissions if one.task.auth_token]
        return tokens[-1] if tokens else ""

    @property
    def spoken(self) -> bool:
        return any(one.spoken for one in self.submissions)

    def join(self, submission: Submission) -> None:
        """The task follows this turn's events, and ends with it."""
        submission.turn_id = self.turn_id
        self.submissions.append(submission)
        submission.accept(Admission.JOINED)

    def emit(self, body: Body) -> None:
        if isinstance(body, ModelCalled):
            self.usage += body.usage
            self._on_usage(body.usage)
        self.last_event = time.monotonic()
        if not self.lead.finished:
            self.lead.emit(body, also=[one.observer for one in self.submissions[1:]])

    def check_budget(self) -> None:
        """Before each request to a model. Raises TaskError."""
        used, budget = self.usage, self._budget
        cause = ""
        if 0 < budget.tokens <= used.tokens:
            cause = f"it has used {used.tokens} tokens of a budget of {budget.tokens}"
        elif budget.usd and used.tokens and used.cost_usd is None:
            cause = "it has a budget in dollars, but this model's price is unknown: give tokens"
        elif 0 < budget.usd <= (used.cost_usd or 0):
            cause = f"it has cost ${used.cost_usd:.4f} of a budget of ${budget.usd:g}"
        if cause:
            raise TaskError(ErrorCode.BUDGET_LIMIT, f"the task was ended: {cause}")

    def budget_left(self) -> dict[str, Any]:
        """As a task for later keeps it."""
        used, budget = self.usage, self._budget
        return {
            "tokens_left": budget.tokens - used.tokens if budget.tokens else None,
            "usd_left": budget.usd - (used.cost_usd or 0) if budget.usd else None,
        }

    def wait_for(self, what: Wait, message: str = "") -> None:
        self.emit(StatusChanged(State.ACTIVE, what, message))

    def notice(self, text: str) -> None:
        self.emit(Notice(text))

    def say(self, text: str, *, always: bool = False) -> None:
        if self.spoken or always:
            for sentence in sentences(text):
                self.emit(Sentence(sentence))
