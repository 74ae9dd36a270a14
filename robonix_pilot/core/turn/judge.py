"""A task's verdict, from what happened and never from what the planner says."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.calls import CallRecord, outcome_sentence
from robonix_pilot.core.chat import ModelError, Request
from robonix_pilot.core.conditions import Condition
from robonix_pilot.core.context.prompts import describe_state
from robonix_pilot.core.dispatch.state_reader import StateReader
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.language import _
from robonix_pilot.core.ports import Evidence, Model, Verifier
from robonix_pilot.core.tasks import ErrorCode, Verdict
from robonix_pilot.core.turn.model_request import request_reply
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_pictures import TurnPictures

NOTHING_DONE = "nothing was done"
_QUESTION_MARKS = ("?", "？", "؟")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    error: ErrorCode = ErrorCode.NONE
    message: str = ""
    spoken: str = ""  # what a listener hears besides the planner's words, or after an error instead
    refuted: bool = False  # by the verifier, which earns the planner one more try


class Judge:
    def __init__(
        self,
        state: StateReader,
        verifier: Verifier | None,
        reporter: TurnReporter,
        pictures: TurnPictures,
    ) -> None:
        self._state = state
        self._verifier = verifier
        self._reporter = reporter
        self._pictures = pictures

    async def by_condition(self, expect: Condition) -> Judgement:
        if cause := expect.why_false(await self._state.read(expect.reads, time.monotonic())):
            return _not_met(f"expect: {cause}", _("I did not achieve that."))
        return Judgement(Verdict.ACHIEVED)

    async def by_evidence(
        self, steps: Sequence[PlanStep], records: Sequence[CallRecord], failure: CallRecord | None
    ) -> Judgement:
        """`failure` is a failed call that was never made good."""
        instructions = tuple(filter(None, (one.task.text for one in self._reporter.submissions)))
        verdict, reason = await self._ask_verifier(instructions, records)
        acted = any(step.acts and step.record.started for step in steps) or len(records) > len(
            steps
        )
        if verdict is Verdict.ACHIEVED:
            return Judgement(verdict)
        if failure:
            spoken = outcome_sentence(failure.call.name, failure.state, f"{failure.detail:.200}")
            refuted = verdict is Verdict.NOT_ACHIEVED
            ending = ErrorCode.CALL_FAILED, failure.describe()
            return Judgement(Verdict.NOT_ACHIEVED, *ending, spoken, refuted)
        if verdict is Verdict.NOT_ACHIEVED:
            spoken = f"{_('I did not achieve that.')} {reason}"
            return _not_met(f"the verifier refutes it: {reason}", spoken, refuted=True)
        if acted:
            return Judgement(Verdict.UNVERIFIED)
        asked = "".join(instructions[-1:]).rstrip().endswith(_QUESTION_MARKS)
        if verdict is Verdict.ANSWERED or asked or any(step.succeeded for step in steps):
            return Judgement(Verdict.ANSWERED)
        return Judgement(Verdict.UNVERIFIED, message=NOTHING_DONE, spoken=_("Nothing was done."))

    async def _ask_verifier(
        self, instructions: tuple[str, ...], records: Sequence[CallRecord]
    ) -> tuple[Verdict, str]:
        if self._verifier is None:
            return Verdict.UNVERIFIED, ""
        readings = await self._state.read(self._state.sources, time.monotonic())
        images = () if self._pictures.source.mode == "off" else (await self._pictures.capture())[0]
        for image in images:
            self._reporter.emit(ImageShown(image))
        evidence = Evidence(instructions, tuple(records), describe_state(readings), images)
        try:
            return await self._verifier.verify(evidence, self._ask)
        except ModelError as error:
            self._reporter.notice(f"the task could not be verified: {error}")
            return Verdict.UNVERIFIED, ""

    async def _ask(self, model: Model, request: Request) -> str:
        return (await request_reply(self._reporter, model.stream, request)).message.text


def _not_met(message: str, spoken: str, *, refuted: bool = False) -> Judgement:
    return Judgement(Verdict.NOT_ACHIEVED, ErrorCode.GOAL_NOT_MET, message, spoken, refuted)
