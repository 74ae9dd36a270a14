"""Where a plan stands."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field

from robonix_pilot.core import builtin_tools
from robonix_pilot.core.calls import BEHIND_A_WAIT, CallRecord, CallState, outcome_sentence
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.language import _
from robonix_pilot.core.text import excerpt
from robonix_pilot.planners.plan.steps import Finding, PlannedStep, as_prose, in_order

ASK_USER = builtin_tools.ASK_USER.contract_id
DECLINE = builtin_tools.DECLINE.contract_id
_MAX_CALLS = 8
_MAX_REPORT_CHARS = 4000


@dataclass(frozen=True)
class FailedStep:
    step: PlannedStep
    outcome: CallState
    cause: str


@dataclass
class Agenda:
    todo: list[PlannedStep] = field(
        default_factory=list
    )  # the latest decision's calls are at its start
    jobs: dict[str, PlannedStep] = field(default_factory=dict)  # pending calls, by id
    done: list[str] = field(default_factory=list)  # reports, kept for the final text
    news: list[str] = field(default_factory=list)  # sentences that the user has yet to hear
    plan: list[PlannedStep] = field(
        default_factory=list
    )  # of the last command; the next may refer to it
    findings: list[Finding] = field(default_factory=list)  # of the last action, and later reads
    # What has come in since the latest decision.
    failed: FailedStep | None = None
    answer: str | None = None
    instructions: list[str] = field(default_factory=list)

    @classmethod
    def restored(cls, stored: JsonObject) -> Agenda:
        """Raises KeyError or TypeError for what another planner has stored."""
        jobs = {call_id: PlannedStep(**step) for call_id, step in stored["jobs"].items()}
        todo, plan = ([PlannedStep(**step) for step in stored[key]] for key in ("todo", "plan"))
        findings = [Finding(**one) for one in stored.get("findings", ())]
        return cls(todo, jobs, list(stored["done"]), list(stored["news"]), plan, findings)

    def stored(self) -> JsonObject:
        return {key: value for key, value in asdict(self).items() if key != "failed"}

    @property
    def is_at_a_finding(self) -> bool:
        """Whether the next step depends on earlier ones, which have all ended."""
        return bool(self.todo) and self.todo[0].needs_findings and not self.jobs

    def ready(self) -> list[PlannedStep]:
        """The steps that can go into one decision."""
        steps: list[PlannedStep] = []
        for step in self.todo[:_MAX_CALLS]:
            if step.needs_findings or (self.jobs and not step.at_once):
                break
            steps.append(step)
            if step.tool in (ASK_USER, DECLINE):
                break
        return steps

    def take(self, record: CallRecord) -> None:
        call_id = record.call.call_id
        if call_id in self.jobs and record.state.final:
            self._end(self.jobs.pop(call_id), record)
        elif self.todo and self.todo[0].call_id == call_id and not self.failed:
            if record.state is CallState.PENDING:
                self.jobs[call_id] = self.todo.pop(0)
            elif not self._was_held_up(record):
                self._end(self.todo.pop(0), record)

    def tell(self) -> str:
        """Only what results and refusals said, so it is true whatever the model believes."""
        sentences, self.news = self.news, []
        if self.jobs:
            steps = in_order([*self.jobs.values(), *self.todo])
            sentences.append(_("Under way: {steps}.").format(steps=steps))
        else:
            sentences, self.done = self.done + sentences, []
        return " ".join(sentences) or _("There is nothing to do.")

    def give_up(self, failed: FailedStep) -> None:
        if failed.step.tool == ASK_USER:
            self.news.append(_("I got no answer."))
        else:
            self.news.append(
                as_prose(outcome_sentence(str(failed.step), failed.outcome, failed.cause))
            )
        if self.todo and not (failed.step.at_once and failed.step.read_only):
            self.news.append(_("Not done: {steps}.").format(steps=in_order(self.todo)))
            self.todo = []

    def _was_held_up(self, record: CallRecord) -> bool:
        """It was skipped for a steer or an approval, and is still to do."""
        skipped = record.state is CallState.NOT_EXECUTED
        return skipped and (bool(self.jobs) or record.detail == BEHIND_A_WAIT)

    def _end(self, step: PlannedStep, record: CallRecord) -> None:
        text = excerpt(record.detail, _MAX_REPORT_CHARS)
        if record.state is not CallState.SUCCEEDED:
            self.failed = self.failed or FailedStep(step, record.state, text)
        elif step.tool == ASK_USER:
            self.answer = text
        elif step.tool == "cancel_job":
            self.done.append(_("Cancelled: {step}.").format(step=step.clause))
        elif step.tool != DECLINE:
            (self.news if step.at_once else self.done).append(step.report(text))
            if not (step.at_once or step.drives):
                kept = self.findings if step.read_only else []
                self.findings = [*kept, Finding(str(step), as_prose(text))]
