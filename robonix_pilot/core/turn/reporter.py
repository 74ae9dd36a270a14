"""The tasks that share one turn, and the events that they are sent."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Any

from robonix_pilot.core.chat import (
    CallClosed,
    Delay,
    Fault,
    ModelError,
    Reply,
    Request,
    TextDelta,
    Usage,
)
from robonix_pilot.core.commands import Budget, CallTool
from robonix_pilot.core.events import Admission, Body, ModelCalled, Notice, Sentence, StatusChanged
from robonix_pilot.core.policy.check import Problem
from robonix_pilot.core.ports import Stream
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.status import QueueState
from robonix_pilot.core.tasks import ErrorCode, State, TaskError, Wait
from robonix_pilot.core.tools.toolbox import Toolbox
from robonix_pilot.core.turn.speech import sentences


class TurnReporter:
    def __init__(self, entry: Entry, budget: Budget, on_usage: Callable[[Usage], None]) -> None:
        self.entry, lead = entry, entry.submission
        self._status = StatusChanged(State.ACTIVE)  # its own, which the queue's may hide
        self.usage = Usage()
        self._on_usage = on_usage
        self._budget = budget
        self.lead = lead
        self.submissions = [lead]
        self.session_id = lead.task.session_id
        self.turn_id = lead.task.task_id
        self.last_event = time.monotonic()
        self._offered: Toolbox | None = None

    @property
    def task_ids(self) -> list[str]:
        return [one.task.task_id for one in self.submissions]

    @property
    def auth_token(self) -> str:
        tokens = [one.task.auth_token for one in self.submissions if one.task.auth_token]
        return tokens[-1] if tokens else ""

    @property
    def spoken(self) -> bool:
        return any(one.task.is_spoken for one in self.submissions)

    def join(self, submission: Submission) -> None:
        """The task follows this turn's events, and ends with it."""
        submission.turn_id = self.turn_id
        self.submissions.append(submission)
        submission.accept(Admission.JOINED)

    def emit(self, body: Body) -> None:
        if isinstance(body, ModelCalled):
            self.usage += body.usage
            self._on_usage(body.usage)
        elif isinstance(body, StatusChanged):
            self._status = body
            if body.state is State.ACTIVE and self.entry.state is not QueueState.RUNNING:
                body = self.entry.as_status()
        self.last_event = time.monotonic()
        if not self.lead.finished:
            self.lead.emit(body, also=[one.observer for one in self.submissions[1:]])

    def show_queue_state(self) -> None:
        """A question that is open, or a stop, stays in view."""
        if self._status.state is State.ACTIVE:
            self.emit(self._status)

    def offer(self, toolbox: Toolbox, problems: Sequence[Problem]) -> None:
        """Say what the planner can choose from, when that has changed."""
        if toolbox is not self._offered and not isinstance(self.lead.task.command, CallTool):
            self._offered = toolbox
            self.emit(toolbox.as_event)
            for problem in problems:
                self.notice(f"the policy cannot be applied: {problem.message}")

    async def ask_model(
        self,
        stream: Stream,
        request: Request,
        hear: Callable[[TextDelta | CallClosed], None] | None = None,
    ) -> Reply:
        """Raises ModelError, also for a reply with neither words nor calls."""
        self._check_budget()
        began = time.monotonic()

        def report(usage: Usage, text: str = "", error: str = "") -> None:
            self.emit(ModelCalled(request.purpose, time.monotonic() - began, usage, text, error))

        try:
            async with aclosing(stream(request)) as items:
                async for item in items:
                    if isinstance(item, Delay):
                        self.wait_for(Wait.MODEL, item.cause)
                    elif not isinstance(item, Reply):
                        if hear:
                            hear(item)
                    elif item.message.calls or item.message.text.strip():
                        report(item.usage, item.message.text)
                        return item
            raise ModelError("the model gave an empty reply", Fault.EMPTY)
        except ModelError as error:
            report(error.usage, error=str(error))
            raise

    def _check_budget(self) -> None:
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
