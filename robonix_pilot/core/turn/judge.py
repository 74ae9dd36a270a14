"""The one place that decides a verdict: from what happened, and not from what was said."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.builtin_tools import ACHIEVE
from robonix_pilot.core.calls import CallRecord, outcome_sentence
from robonix_pilot.core.chat import ModelError, Request
from robonix_pilot.core.commands import CallTool
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.intent import names_an_action
from robonix_pilot.core.language import _
from robonix_pilot.core.planner import GoalError, Planner
from robonix_pilot.core.ports import Evidence, Model, Verifier
from robonix_pilot.core.queue.submission import state_after
from robonix_pilot.core.state.conditions import Condition, describe_readings, describe_state
from robonix_pilot.core.tasks import NOTHING_DONE, ErrorCode, State, TaskError, Verdict
from robonix_pilot.core.turn.failures import first_unresolved, is_for_a_goal
from robonix_pilot.core.turn.proposal import Proposal
from robonix_pilot.core.turn.speech import spoken_ending
from robonix_pilot.core.turn.turn_state import TurnState


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    error: ErrorCode = ErrorCode.NONE
    message: str = ""
    spoken: str = ""  # what a listener hears in place of the planner's words, which may be untrue
    state: State = State.COMPLETED
    refuted: bool = False  # by the verifier, which earns the planner one more try


@dataclass(frozen=True)
class Claim:
    """How the planner has left the latest instruction."""

    instruction: str = ""
    first_step: int = 0  # the index of the first call that was made for it
    declined: str = ""  # the reason


class Judge:
    def __init__(self, turn: TurnState, planner: Planner, verifier: Verifier | None) -> None:
        self._dispatcher = turn.dispatcher
        self._result_chars = turn.limits.result_chars
        self._planner = planner
        self._access = Proposal(turn)
        self._verifier = verifier
        self._reporter = turn.reporter
        self._calls = turn.calls
        self._pictures = turn.pictures

    async def of_work(self, claim: Claim, expect: Condition | None) -> Judgement:
        """For a turn that has run to its end."""
        steps = self._calls.steps
        if claim.declined:
            tried = any(step.has_side_effects and step.tried for step in steps)
            code = ErrorCode.GOAL_NOT_MET if tried else ErrorCode.DECLINED
            return Judgement(Verdict.of(code), code, claim.declined)
        is_direct = isinstance(self._reporter.lead.task.command, CallTool)
        if is_direct and steps and steps[0].failed and not steps[0].began:
            return of_failure(steps[0])  # what was asked for by name has been refused
        by_goal = await self._by_goal(claim)
        if by_goal and not (expect and by_goal.error is ErrorCode.NONE):
            return by_goal
        if expect:
            readings = await self._dispatcher.state.read(expect.reads, time.monotonic())
            cause = expect.why_false(readings)
            return _not_met(f"expect: {cause}") if cause else Judgement(Verdict.ACHIEVED)
        return await self._by_evidence(claim)

    def of_ending(self, ending: TaskError | None) -> Judgement | None:
        """For a turn that was cut short, or that leaves a call unconfirmed. Otherwise None."""
        own = {record.call.call_id for record in self._calls.records()}
        unseen = [r.call for r in self._dispatcher.unconfirmed.calls if r.call.call_id in own]
        if unseen:
            causes = filter(None, [str(ending or ""), f"{unseen[0]} was not seen to end"])
            state = State.STOP_UNCONFIRMED
            ending = TaskError(ErrorCode.STOP_UNCONFIRMED, f"{'; '.join(causes)}. {HOW_TO_CLEAR}")
        elif ending:
            state = state_after(ending)
        else:
            return None
        return Judgement(
            Verdict.NOT_ACHIEVED, ending.code, str(ending), spoken_ending(state), state
        )

    async def _by_goal(self, claim: Claim) -> Judgement | None:
        """None unless goals were all the work. Each held at its end; the last must still hold."""
        steps, goals = self._calls.steps, self._calls.goals
        latest = steps[claim.first_step :]
        pursued = [step for step in latest if step in goals and step.cause is not Cause.WITHDRAWN]
        if not pursued or any(
            s.has_side_effects and s.began and not is_for_a_goal(s) for s in latest
        ):
            return None
        if failure := first_unresolved(steps, claim.first_step):
            return of_failure(failure)
        goal = goals[pursued[-1]]
        readings = await self._dispatcher.state.insist(goal.reads)
        try:
            if not (cause := goal.why_false(readings)):
                return Judgement(Verdict.ACHIEVED)
            return (
                Judgement(Verdict.UNVERIFIED) if goal.is_out_of_sight(readings) else _not_met(cause)
            )
        except GoalError as error:
            return _not_met(f"the goal cannot be checked: {error}")

    async def _by_evidence(self, claim: Claim) -> Judgement:
        steps, records = self._calls.steps, self._calls.records()
        instructions = tuple(filter(None, (one.task.text for one in self._reporter.submissions)))
        verdict, reason = await self._ask_verifier(instructions, records)
        acted = any(step.acts and step.began for step in steps) or any(
            record.started and "/" in record.call.contract_id for record in self._calls.earlier
        )
        if verdict is Verdict.ACHIEVED and acted:
            return Judgement(verdict)
        refuted = verdict is Verdict.NOT_ACHIEVED
        if failure := first_unresolved(steps, claim.first_step):
            return of_failure(failure, refuted=refuted)
        if refuted:
            return _not_met(f"the verifier refutes it: {reason}", reason, refuted=True)
        if acted:
            return Judgement(Verdict.UNVERIFIED)
        if verdict is Verdict.ANSWERED or not await self._is_command(claim):
            return Judgement(Verdict.ANSWERED)
        spoken = _("Nothing was done.")
        return Judgement(Verdict.NOT_ACHIEVED, ErrorCode.GOAL_NOT_MET, NOTHING_DONE, spoken)

    async def _is_command(self, claim: Claim) -> bool:
        """Only a model can tell in any language. It is not shown what the planner has said."""
        routines = self._calls.open_routines()
        text = routines[-1].instruction if routines else claim.instruction
        try:
            answer = await self._planner.is_command(text, self._access) if text else False
        except ModelError as error:
            self._reporter.notice(f"the model could not say whether that was a command: {error}")
            answer = None
        if answer is not None:
            return answer
        toolbox = self._dispatcher.toolboxes.latest
        has_read = any(step.succeeded for step in self._calls.steps)
        return not has_read and names_an_action(text, toolbox.tools if toolbox else ())

    async def _ask_verifier(
        self, instructions: tuple[str, ...], records: Sequence[CallRecord]
    ) -> tuple[Verdict, str]:
        if self._verifier is None:
            return Verdict.UNVERIFIED, ""
        state = self._dispatcher.state
        readings = describe_readings(
            await state.read(state.sources, time.monotonic()), self._result_chars
        )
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
        return (await self._reporter.ask_model(model.stream, request)).message.text


def of_failure(step: PlanStep, *, refuted: bool = False) -> Judgement:
    record = step.record
    if step.is_tool(ACHIEVE.contract_id) and step.began:
        return _not_met(record.detail, f"{record.detail:.200}", refuted=refuted)
    if (
        step.cause is Cause.UNMET and step.is_local
    ):  # a routine has run to its end, and its `expect` is false
        return _not_met(record.describe(), refuted=refuted)
    spoken = outcome_sentence(record.call.name, record.state, f"{record.detail:.200}")
    failure = ErrorCode.CALL_FAILED, record.describe()
    return Judgement(Verdict.NOT_ACHIEVED, *failure, spoken, refuted=refuted)


def _not_met(message: str, reason: str = "", *, refuted: bool = False) -> Judgement:
    spoken = f"{_('I did not achieve that.')} {reason}".strip()
    return Judgement(Verdict.NOT_ACHIEVED, ErrorCode.GOAL_NOT_MET, message, spoken, refuted=refuted)
