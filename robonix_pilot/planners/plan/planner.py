"""Plan mode's planner, which makes the calls and says what came of them."""

from __future__ import annotations

import copy
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from robonix_pilot.core.builtin_tools import DECLINE
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Delay, ModelError, Reply, Request, StreamItem, Tool
from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.language import _
from robonix_pilot.core.messages import AssistantMessage
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.planner import Calls, Done, Planner, PlanResult, Situation, Step, TurnAccess
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.planners.model_chain import ModelChain
from robonix_pilot.planners.plan import findings
from robonix_pilot.planners.plan.agenda import ASK_USER, Agenda, FailedStep
from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.own_tools import CANCEL, real_name
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.questions import AGREEMENT, GREETING, INTENT, ORDER
from robonix_pilot.planners.plan.reader import MAX_COMMAND_CHARS, Reader
from robonix_pilot.planners.plan.steps import DeclinedError, PlannedStep, in_order
from robonix_pilot.planners.plan.writer import GreetedError

MIN_CONFIDENCE = 0.5


@dataclass(frozen=True)
class PlanMode:
    """Calling it makes a session's planner."""

    models: Sequence[PlanModel]  # the second is the fallback
    options: TurnOptions
    min_confidence: float = MIN_CONFIDENCE

    def __call__(self, session_id: str) -> Planner:
        return StepwisePlanner(self)


class StepwisePlanner(Planner):
    def __init__(self, mode: PlanMode) -> None:
        self.needs_readings = mode.models[0].world is not None
        self._mode = mode
        self._min_confidence = mode.min_confidence
        self._chain = ModelChain(mode.models, mode.options)
        self._agenda = Agenda()
        self._tools: tuple[Tool, ...] = ()
        self._needs_no_action = ""  # the last greeting, or command whose condition was false

    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        for outcome in situation.outcomes:
            self._agenda.take(outcome.record)
        self._agenda.instructions += [one.text for one in situation.instructions]
        self._tools = situation.tools
        agenda = copy.deepcopy(self._agenda)  # an attempt that is cut short changes nothing
        if agenda.instructions or agenda.answer is not None:
            self._chain.model.learn_names(situation.tools, situation.readings)
        elif agenda.failed and agenda.failed.step.words:  # the solver has tried every other way
            agenda.give_up(agenda.failed)
            agenda.failed = None
        if (
            agenda.instructions
            or agenda.failed
            or agenda.answer is not None
            or agenda.is_at_a_finding
        ):
            turn.emit(StatusChanged(State.ACTIVE, Wait.MODEL))
            try:
                await turn.ask_model(lambda _: self._think(agenda), Request("", ()))
            except ModelError as error:
                return self._chain.after(error, turn)
            self._chain.note_success()
        self._agenda = agenda = replace(agenda, failed=None, answer=None, instructions=[])
        if not (steps := agenda.ready()):
            return Done(agenda.tell())
        for index, step in enumerate(steps):
            made = turn.propose(Step(real_name(step.tool, situation.tools), step.arguments))
            agenda.todo[index] = replace(step, call_id=made.call_id)
        return Calls()

    def end(self, situation: Situation) -> None:
        """The task may have been stopped, and nothing of it may start again."""
        self._agenda = Agenda(plan=self._agenda.plan)
        self._chain = ModelChain(self._mode.models, self._mode.options)

    async def is_command(self, text: str, turn: TurnAccess) -> bool | None:
        if text == self._needs_no_action:
            return False
        return (await Asker(self._chain.model.server).choose(INTENT, text))[0] == "Act"

    def save(self) -> JsonObject | None:
        return self._agenda.stored()

    def restore(self, state: JsonObject) -> bool:
        try:
            self._agenda = Agenda.restored(state)
        except (KeyError, TypeError):
            return False
        return True

    async def _think(self, agenda: Agenda) -> AsyncGenerator[StreamItem, None]:
        """To the task, all the small requests that this takes are one."""
        model = self._chain.model
        reader = model.reader(self._tools, busy=bool(agenda.jobs))
        prompt = model.prompt(self._tools)
        if first := bool(agenda.instructions) and not model.server.at_hand(prompt):
            yield Delay(_("The model first reads what I can do. On a CPU, this can take minutes."))
        try:
            await self._bring_up_to_date(agenda, reader)
            while agenda.is_at_a_finding:
                await self._use_findings(agenda, reader)
        except DeclinedError as declined:
            agenda.todo.insert(
                0, PlannedStep(DECLINE.contract_id, {"reason": str(declined)}, at_once=True)
            )
        if first and reader.asker.usage.tokens:
            model.server.note_read(prompt)
        yield Reply(
            AssistantMessage(in_order(agenda.todo) or _("There is nothing to do.")),
            reader.asker.usage,
        )

    async def _bring_up_to_date(self, agenda: Agenda, reader: Reader) -> None:
        if agenda.instructions:
            if not agenda.jobs or agenda.failed:
                agenda.todo, agenda.done, agenda.news, agenda.findings = [], [], [], []
            *skipped, latest = agenda.instructions
            agenda.news += [_('I have left aside "{text}".').format(text=text) for text in skipped]
            await self._take_up(agenda, reader, latest)
        elif agenda.failed:
            await self._recover(agenda, reader, agenda.failed)
        elif agenda.answer is not None:
            await self._take_answer(agenda, reader, agenda.answer)

    async def _take_up(self, agenda: Agenda, reader: Reader, command: str) -> None:
        try:
            steps, confidence = await reader.read(command, agenda.plan)
        except DeclinedError as declined:
            if not (isinstance(declined, GreetedError) or await _is_greeting(reader, command)):
                raise
            self._needs_no_action = command
            agenda.news.append(_("I am this robot's pilot. Tell me what to do."))
            return
        agenda.plan = list(steps)
        if all(step.reads and not step.unknown for step in steps):  # a wrong guess moves nothing
            agenda.todo[:0] = [replace(step, at_once=bool(agenda.jobs)) for step in steps]
            return
        cancels = any(reader.tool(step.tool) is CANCEL for step in steps)
        steps = reader.as_calls([one for one in steps if reader.tool(one.tool) is not CANCEL])
        steps = self._asked_if_unsure(steps, confidence)
        if (
            agenda.jobs
            and not cancels
            and (await reader.asker.choose(ORDER, command))[0] == "Later"
        ):
            agenda.todo += steps
            return
        stops = [
            PlannedStep("cancel_job", {"job_id": id_}, str(job)) for id_, job in agenda.jobs.items()
        ]
        agenda.todo, agenda.jobs = stops + steps, {}

    def _asked_if_unsure(self, steps: list[PlannedStep], confidence: float) -> list[PlannedStep]:
        if confidence >= self._min_confidence or all(step.read_only for step in steps):
            return steps
        question = _("Do you mean: {steps}?").format(steps=in_order(steps))
        return [PlannedStep(ASK_USER, {"question": question}), *steps]

    async def _use_findings(self, agenda: Agenda, reader: Reader) -> None:
        todo, agenda.todo = agenda.todo, []  # if it cannot tell, nothing more is done
        if (step := todo[0]).unknown:
            plan = await findings.completed(reader, step, agenda.findings)
            agenda.todo = [*self._asked_if_unsure(*plan), *todo[1:]]
            return
        agenda.todo, left_out = await findings.branch(reader, todo, agenda.findings)
        if left_out:
            agenda.done.append(_("So I leave out: {steps}.").format(steps=in_order(left_out)))
            self._needs_no_action = step.clause

    async def _take_answer(self, agenda: Agenda, reader: Reader, answer: str) -> None:
        choice, confidence = await reader.asker.choose(AGREEMENT, answer)
        if choice == "Yes" and confidence >= self._min_confidence:
            return
        agenda.todo = []
        if choice != "Other":
            raise DeclinedError(_("Then I will leave it."))
        await self._take_up(agenda, reader, answer)

    async def _recover(self, agenda: Agenda, reader: Reader, failure: FailedStep) -> None:
        """One repair, and only of the robot's own failure: a refusal is never worked around."""
        failed = failure.step
        repairable = failed.may_repair and not failed.read_only and failed.tool != ASK_USER
        if failure.outcome is CallState.FAILED and repairable:
            with suppress(DeclinedError):
                steps, confidence = await reader.remedy(failed, failure.cause)
                helps = steps[0].tool != failed.tool and not steps[0].read_only
                if helps and not steps[0].unknown and confidence >= self._min_confidence:
                    remedy = reader.as_calls(steps[:1])[0]
                    agenda.todo[:0] = [replace(s, may_repair=False) for s in (remedy, failed)]
                    return
        agenda.give_up(failure)


async def _is_greeting(reader: Reader, text: str) -> bool:
    """With a world, the model has said so in its first answer."""
    if reader.writes_goals or len(text) > MAX_COMMAND_CHARS:
        return False
    with suppress(ModelError):  # then it is declined, as it would have been
        return (await reader.asker.choose(GREETING, text))[0] == "Greeting"
    return False
