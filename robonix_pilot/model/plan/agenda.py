"""Where a plan stands. It travels in each reply's extras, so the history is the only state."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from robonix_pilot.core import builtin_tools
from robonix_pilot.core.calls import CallState, outcome_sentence
from robonix_pilot.core.language import _
from robonix_pilot.core.messages import (
    BEHIND_A_WAIT,
    AssistantMessage,
    Message,
    Origin,
    ToolMessage,
    UserMessage,
)
from robonix_pilot.model.plan.steps import Step, as_prose, in_order

ASK_USER = builtin_tools.ASK_USER.contract_id
DECLINE = builtin_tools.DECLINE.contract_id
_KEY = "plan"
_MAX_CALLS = 8


@dataclass(frozen=True)
class Setback:
    step: Step
    outcome: CallState
    cause: str


@dataclass
class Agenda:
    todo: list[Step] = field(default_factory=list)  # the latest reply's calls are at its start
    jobs: dict[str, Step] = field(default_factory=dict)  # pending calls, by id
    done: list[str] = field(default_factory=list)  # reports, kept for the final text
    news: list[str] = field(default_factory=list)  # sentences that the user has yet to hear
    plan: list[Step] = field(
        default_factory=list
    )  # of the latest command, which the next may refer to
    # What has come in since the latest reply.
    setback: Setback | None = None
    answer: str | None = None
    instructions: list[UserMessage] = field(default_factory=list)

    @classmethod
    def after(cls, messages: Sequence[Message]) -> Agenda:
        """The agenda of the latest reply, with everything that has happened since."""
        start = len(messages)
        while start and not isinstance(messages[start - 1], AssistantMessage):
            start -= 1
        reply = messages[start - 1] if start else None
        agenda = cls._stored(reply) if isinstance(reply, AssistantMessage) else cls()
        for message in messages[start:]:
            if isinstance(message, ToolMessage):
                agenda._take_result(message)
            elif isinstance(message, UserMessage) and message.origin is Origin.OUTCOME:
                agenda._take_outcome(message)
            elif isinstance(message, UserMessage) and message.origin is Origin.USER:
                agenda.instructions.append(message)
        return agenda

    def extras(self) -> dict[str, Any]:
        jobs = {call_id: asdict(step) for call_id, step in self.jobs.items()}
        todo = [asdict(step) for step in self.todo]
        told = {"done": self.done, "news": self.news, "plan": [asdict(step) for step in self.plan]}
        return {_KEY: {"todo": todo, "jobs": jobs, **told}}

    def ready(self) -> list[Step]:
        """The steps that can go into one reply."""
        steps: list[Step] = []
        for step in self.todo[:_MAX_CALLS]:
            if self.jobs and not step.at_once:
                break
            steps.append(step)
            if step.tool in (ASK_USER, DECLINE):
                break
        return steps

    def take_report(self, step: Step, result: str) -> None:
        (self.news if step.at_once else self.done).append(step.report(result))

    def tell(self) -> str:
        """Only what results and refusals said, so it is true whatever the model believes."""
        sentences, self.news = self.news, []
        if self.jobs:
            sentences.append(
                _("Under way: {steps}.").format(steps=in_order([*self.jobs.values(), *self.todo]))
            )
        else:
            sentences, self.done = self.done + sentences, []
        return " ".join(sentences) or _("There is nothing to do.")

    def give_up(self, setback: Setback) -> None:
        if setback.step.tool == ASK_USER:
            self.news.append(_("I got no answer."))
        else:
            self.news.append(
                as_prose(outcome_sentence(str(setback.step), setback.outcome, setback.cause))
            )
        if self.todo and not (setback.step.at_once and setback.step.read_only):
            self.news.append(_("Not done: {steps}.").format(steps=in_order(self.todo)))
            self.todo = []

    @classmethod
    def _stored(cls, reply: AssistantMessage) -> Agenda:
        try:
            stored = reply.extras[_KEY]
            jobs = {call_id: Step(**step) for call_id, step in stored["jobs"].items()}
            todo = [Step(**step) for step in stored["todo"]]
            plan = [Step(**step) for step in stored["plan"]]
            return cls(todo, jobs, list(stored["done"]), list(stored["news"]), plan)
        except (KeyError, TypeError):  # a reply of another mode, or of another version
            return cls()

    def _take_result(self, message: ToolMessage) -> None:
        if self.setback or not self.todo:
            return
        if message.outcome is CallState.NOT_EXECUTED and self._was_held_up(message):
            return
        step = self.todo.pop(0)
        if message.outcome is CallState.PENDING:
            self.jobs[message.call_id] = step
        else:
            self._end(step, message.outcome, message.text)

    def _was_held_up(self, message: ToolMessage) -> bool:
        """It was skipped for a steer or an approval, and is still to do."""
        return bool(self.jobs) or message.text == BEHIND_A_WAIT

    def _take_outcome(self, message: UserMessage) -> None:
        if step := self.jobs.pop(message.call_id, None):
            self._end(step, message.outcome or CallState.UNKNOWN, message.result)

    def _end(self, step: Step, outcome: CallState, text: str) -> None:
        if outcome is not CallState.SUCCEEDED:
            self.setback = self.setback or Setback(step, outcome, text)
        elif step.tool == ASK_USER:
            self.answer = text
        elif step.tool == "cancel_job":
            self.done.append(_("Cancelled: {step}.").format(step=step.clause))
        elif step.tool != DECLINE:
            self.take_report(step, text)
