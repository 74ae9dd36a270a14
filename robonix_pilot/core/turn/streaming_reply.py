"""A reply while the model writes it: each call is checked as it closes, and may start early."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.chat import CallClosed, Fault, ModelError, TextDelta
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.schedule import may_start_early
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import TextChunk
from robonix_pilot.core.messages import AssistantMessage, ToolCall
from robonix_pilot.core.options import Limits
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.waits import Interrupt

INVALID = "another call of this reply was rejected"


class StreamingReply:
    def __init__(
        self,
        transcript: Transcript,
        reporter: TurnReporter,
        calls: TurnCalls,
        interrupt: Interrupt,
        limits: Limits,
        early_starts: bool,
        round_: int,
        on_change: Callable[[PlanStep], None],
    ) -> None:
        self.steps: list[PlanStep] = []
        self.text = ""
        self.invalid = False
        self.stored = False
        self._transcript = transcript
        self._reporter = reporter
        self._calls = calls
        self._interrupt = interrupt
        self._limits = limits
        self._early_starts = early_starts
        self._round = round_
        self._changed = on_change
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
        transcript = self._transcript
        calls = tuple(
            replace(
                written,
                id=transcript.claim_id(written.id),
                name=step.call.name,
                arguments=step.call.arguments_json,
                call_id=step.call.call_id,
            )
            for written, step in zip(message.calls, self.steps, strict=False)
        )
        self.text = sanitize(message.text)
        transcript.append(replace(message, text=self.text, calls=calls))
        self.stored = True

    def _hear(self, item: TextDelta | CallClosed, toolbox: Toolbox) -> None:
        if not self._streaming or self._interrupt.fired:
            return
        if isinstance(item, TextDelta):
            self.text += item.text
            self._reporter.emit(TextChunk(self._round, item.text))
        else:
            self._add(item.call, toolbox)
            self._start_early()

    def _add(self, written: ToolCall, toolbox: Toolbox) -> None:
        limits = self._limits
        if len(self.steps) > limits.calls_per_reply:
            return  # one call past the limit is kept, to carry the refusal
        surplus = len(self.steps) == limits.calls_per_reply
        problem = f"a reply may have at most {limits.calls_per_reply} calls" if surplus else ""
        step, refusal = self._calls.propose(written, toolbox, self._on_change, problem)
        self._written.append(written)
        self.steps.append(step)
        if refusal:
            self.invalid = True
            self._calls.reject(step, refusal)
            for earlier in self.steps:
                if not earlier.traits.read_only:
                    self._calls.dispatcher.cancel(earlier, INVALID)

    def _on_change(self, step: PlanStep) -> None:
        self._changed(step)
        if step.result is not None:
            self._start_early()

    def _start_early(self) -> None:
        if not (self._early_starts and self._streaming) or self.invalid or self._interrupt.fired:
            return
        for index, step in enumerate(self.steps):
            if not step.dispatched:
                if not may_start_early(step, self.steps[:index]):
                    return
                self._calls.start([step], self._round, early=True)
