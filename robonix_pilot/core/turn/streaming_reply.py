"""A reply while the model writes it: each call is checked as it closes, and may start early."""

from __future__ import annotations

from dataclasses import replace

from robonix_pilot.core.chat import CallClosed, Fault, ModelError, TextDelta
from robonix_pilot.core.context.toolbox import MalformedError, Toolbox
from robonix_pilot.core.dispatch.schedule import may_start_early
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import TextChunk
from robonix_pilot.core.messages import AssistantMessage, ToolCall
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.context import TurnContext
from robonix_pilot.core.turn.planning import Planning

INVALID = "another call of this reply was rejected"


class StreamingReply:
    def __init__(self, turn: TurnContext, round_: int) -> None:
        self.steps: list[PlanStep] = []
        self.text = ""
        self.invalid = False
        self.stored = False
        self._turn = turn
        self._round = round_
        self._written: list[ToolCall] = []
        self._streaming = False

    async def write(self, planning: Planning) -> None:
        """Get a whole reply and put it in the history. Raises ModelError."""
        toolbox, request = await planning.prepare()
        self._streaming = True
        try:
            reply = await planning.ask(request, lambda item: self._hear(item, toolbox))
        finally:
            self._streaming = False
        calls = reply.message.calls
        heard = [(call.name, call.arguments) for call in self._written]
        if heard != [(call.name, call.arguments) for call in calls[: len(heard)]]:
            raise ModelError("the model changed a call after it had closed it", Fault.TRANSIENT)
        for call in calls[len(heard) :]:
            self._add(call, toolbox)
        self.store(reply.message)

    def store(self, message: AssistantMessage | None = None) -> None:
        """Without a message, store as much of the reply as was heard."""
        message = message or AssistantMessage(self.text, tuple(self._written))
        transcript = self._turn.transcript
        calls = tuple(
            replace(
                written,
                id=transcript.claim_id(written.id),
                name=step.call.name,
                arguments=step.call.arguments_json,
                call_id=step.id,
            )
            for written, step in zip(message.calls, self.steps, strict=False)
        )
        self.text = sanitize(message.text)
        transcript.append(replace(message, text=self.text, calls=calls))
        self.stored = True

    def start_early(self) -> None:
        """Start each call that need not wait for the rest of the reply."""
        turn = self._turn
        allowed = turn.options.early_starts and not turn.options.sequential
        if not (allowed and self._streaming) or self.invalid or turn.interrupt.fired:
            return
        for index, step in enumerate(self.steps):
            if not step.dispatched:
                if step.result is not None or not may_start_early(step, self.steps[:index]):
                    return
                turn.calls.dispatcher.start([step], self._round, early=True)

    def _hear(self, item: TextDelta | CallClosed, toolbox: Toolbox) -> None:
        if not self._streaming or self._turn.interrupt.fired:
            return
        if isinstance(item, TextDelta):
            self.text += item.text
            self._turn.reporter.emit(TextChunk(self._round, item.text))
        else:
            self._add(item.call, toolbox)
            self.start_early()

    def _add(self, written: ToolCall, toolbox: Toolbox) -> None:
        calls, limit = self._turn.calls, self._turn.limits.calls_per_reply
        if len(self.steps) > limit:
            return  # one call past the limit is kept, to carry the refusal
        resolved = toolbox.resolve(written.name, written.arguments)
        if len(self.steps) == limit:
            surplus = MalformedError(f"a reply may have at most {limit} calls")
            resolved = replace(resolved, refusal=surplus)
        self._written.append(written)
        self.steps.append(step := calls.add(resolved))
        calls.reject_if_refused(step, resolved)
        if step.result is not None:
            self.invalid = True
            for earlier in self.steps:
                if not earlier.traits.read_only:
                    calls.dispatcher.cancel(earlier, INVALID)
