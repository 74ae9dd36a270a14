"""The planner that keeps a chat with a model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from robonix_pilot.core import intent
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import CallClosed, Fault, ModelError, Request, TextDelta
from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.messages import AssistantMessage, ToolCall
from robonix_pilot.core.options import Limits, TurnOptions
from robonix_pilot.core.planner import (
    Calls,
    Done,
    Planner,
    PlanResult,
    Situation,
    Step,
    TryAgain,
    TurnAccess,
)
from robonix_pilot.core.ports import DeploymentContext, Model
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.waits import within
from robonix_pilot.planners.model_chain import ModelChain
from robonix_pilot.planners.tool_calling import prompts
from robonix_pilot.planners.tool_calling.chronicle import Chronicle
from robonix_pilot.planners.tool_calling.prompt_builder import PromptBuilder, Remedy, Surroundings
from robonix_pilot.planners.tool_calling.transcript import Transcript

_CORRECTIONS = {Fault.TRUNCATED: prompts.CUT_OFF, Fault.EMPTY: prompts.EMPTY}


@dataclass(frozen=True)
class ToolCalling:
    """What the planners of all sessions share. Calling it makes one."""

    models: Sequence[Model]  # the second is the fallback
    journal: Journal
    options: TurnOptions
    limits: Limits
    images: str = "attach"
    deployment: DeploymentContext | None = None
    now: Callable[[], datetime] | None = None  # with it, the model is told the time

    def __call__(self, session_id: str) -> Planner:
        return ToolCallingPlanner(self, Transcript(session_id, self.journal))


@dataclass
class _Draft:
    """A reply while the model writes it."""

    text: str = ""
    calls: list[tuple[ToolCall, Call]] = field(default_factory=list)  # as written, and as made
    resent: bool = False  # the same request follows, so what it only read is of no interest


@dataclass
class _Attempts:
    """What the failed requests of one task have left to do."""

    draft: _Draft | None = None  # of a reply that was cut short
    overflow: ModelError | None = None  # the next attempt begins by making room
    remedies: Iterator[Remedy] = field(default_factory=lambda: iter(Remedy))  # not yet tried
    correction: str = ""


class ToolCallingPlanner(Planner):
    replans = True

    def __init__(self, shared: ToolCalling, transcript: Transcript) -> None:
        self._shared = shared
        self._transcript = transcript
        self._chronicle = Chronicle(transcript, shared.images, shared.limits.result_chars)
        self._start_task()

    def _start_task(self) -> None:
        shared = self._shared
        surroundings = Surroundings(shared.deployment, shared.now, shared.limits.result_chars)
        self._chain = ModelChain(shared.models, shared.options)
        self._prompt = PromptBuilder(
            self._transcript, self._chronicle, surroundings, shared.options
        )
        self._attempts = _Attempts()
        self._has_begun = self._was_refused = False

    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        self._take_news(situation, turn)
        model = self._chain.model
        if self._attempts.overflow:
            error, self._attempts.overflow = self._attempts.overflow, None
            if not await self._prompt.shrink(self._attempts.remedies, model, turn):
                return self._after(error, turn)
        request = await self._prompt.prepare(situation, model, turn)
        turn.emit(StatusChanged(State.ACTIVE, Wait.MODEL))
        self._attempts.draft = draft = _Draft()
        try:
            message = await self._write(request, draft, turn)
        except ModelError as error:
            draft.resent = error.fault is Fault.TRANSIENT and self._chain.may_retry(error)
            if error.fault is Fault.OVERFLOW:
                self._attempts.overflow = error
                return TryAgain(str(error))
            if error.fault is Fault.STALE_REASONING and self._transcript.drop_reasoning():
                return TryAgain(str(error))
            return self._after(error, turn)
        self._chain.note_success()
        self._attempts = _Attempts()
        text = self._chronicle.add_reply(message, draft.calls)
        return Calls(text=text) if draft.calls else Done(text)

    def end(self, situation: Situation) -> None:
        self._take_news(situation, None)
        if self._was_refused:  # or the server would refuse each later task too
            self._transcript.withdraw_task(prompts.WITHDRAWN)
        self._start_task()

    async def is_command(self, text: str, turn: TurnAccess) -> bool | None:
        reply = await turn.ask_model(self._chain.model.stream, intent.question(text))
        return intent.read_answer(reply.message.text)

    async def compact(self, turn: TurnAccess) -> bool:
        model = self._chain.model
        return await self._prompt.compact(model, await model.context_window(), turn, forced=True)

    def save(self) -> JsonObject | None:
        return {}  # the chat is in the journal

    def restore(self, state: JsonObject) -> bool:
        return bool(self._transcript.unanswered())

    def _take_news(self, situation: Situation, turn: TurnAccess | None) -> None:
        outcomes = list(situation.outcomes)
        if draft := self._attempts.draft:
            self._attempts.draft, own = None, {call.call_id for _, call in draft.calls}
            started = [o for o in outcomes if o.record.call.call_id in own and o.record.started]
            if any(not (draft.resent and self._prompt.only_reads(one)) for one in started):
                self._chronicle.add_reply(AssistantMessage(draft.text), draft.calls)
            else:
                outcomes = [one for one in outcomes if one.record.call.call_id not in own]
        self._chronicle.add_outcomes(outcomes, turn)
        if not self._has_begun:
            self._has_begun = True
            self._transcript.start_task("" if situation.instructions else situation.task)
        self._chronicle.add_instructions(situation.instructions, turn)
        for note in filter(None, [self._attempts.correction, *situation.notes]):
            self._transcript.note(note)
        self._attempts.correction = ""

    async def _write(self, request: Request, draft: _Draft, turn: TurnAccess) -> AssistantMessage:
        """Each call is proposed as it closes. Raises ModelError."""

        def hear(item: TextDelta | CallClosed) -> None:
            if draft is not self._attempts.draft:
                return
            if isinstance(item, TextDelta):
                draft.text += item.text
                turn.write(item.text)
            elif len(draft.calls) <= self._shared.limits.calls_per_reply:  # one more is refused
                draft.calls.append(
                    (item.call, turn.propose(Step(item.call.name, item.call.arguments)))
                )

        # In a task of its own, so that a model that ignores a cancel cannot change the history.
        reply = await within(math.inf, turn.ask_model(self._chain.model.stream, request, hear))
        calls, heard = reply.message.calls, [(one.name, one.arguments) for one, _ in draft.calls]
        if heard != [(call.name, call.arguments) for call in calls[: len(heard)]]:
            raise ModelError("the model changed a call after it had closed it", Fault.TRANSIENT)
        for call in calls[len(heard) :]:
            hear(CallClosed(call))
        draft.calls = [(whole, made) for whole, (_, made) in zip(calls, draft.calls, strict=False)]
        self._prompt.measure(reply.usage, turn)
        return replace(reply.message, calls=())

    def _after(self, error: ModelError, turn: TurnAccess) -> TryAgain:
        self._was_refused |= error.fault is Fault.REFUSED
        if self._chain.may_retry(error):
            self._attempts.correction = _CORRECTIONS.get(error.fault, "")
        if error.fault in (Fault.PERMANENT, Fault.OVERFLOW) and not self._chain.has_fallback:
            self._transcript.prune_images(0)  # one may be the cause, and would fail the next task
        return self._chain.after(error, turn)
