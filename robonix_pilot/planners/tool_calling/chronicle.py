"""What has happened, written into the chat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.calls import Call, CallState
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.images import caption
from robonix_pilot.core.messages import (
    AssistantMessage,
    Origin,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from robonix_pilot.core.planner import Instruction, Outcome, TurnAccess
from robonix_pilot.core.text import PILOT, excerpt, sanitize
from robonix_pilot.planners.tool_calling import prompts
from robonix_pilot.planners.tool_calling.transcript import Transcript


class Chronicle:
    """Model APIs refuse a chat that has anything between a call and its result."""

    def __init__(self, transcript: Transcript, images: str, result_chars: int) -> None:
        self.images = images  # "attach": the model sees them; "ask": only `look` does; or "off"
        self._transcript = transcript
        self._result_chars = result_chars

    def add_reply(self, message: AssistantMessage, calls: Sequence[tuple[ToolCall, Call]]) -> str:
        """The chat keeps each call as it was checked. Returns the reply's words."""
        checked = tuple(
            replace(
                written,
                id=self._transcript.claim_id(written.id),
                name=made.name,
                arguments=made.arguments_json,
                call_id=made.call_id,
            )
            for written, made in calls
        )
        self._transcript.append(replace(message, calls=checked))
        return sanitize(message.text)

    def add_outcomes(self, outcomes: Sequence[Outcome], turn: TurnAccess | None) -> None:
        by_id = {outcome.record.call.call_id: outcome for outcome in outcomes}
        pictured = []
        for call in self._transcript.unanswered():
            outcome = by_id.get(call.call_id)
            if outcome and not (outcome.was_job and outcome.record.state.final):
                del by_id[call.call_id]
                pictured += [outcome.images] if outcome.images else []
            self._transcript.append(
                ToolMessage(call.id, call.call_id, call.name, *self._result(outcome))
            )
        for images in pictured:
            self.show(
                UserMessage(f"{PILOT}Picture: {caption(images)}.", Origin.FRAME, images), turn
            )
        for outcome in (one for one in by_id.values() if one.record.state.final):
            record, result = outcome.record, excerpt(outcome.record.detail, self._result_chars)
            job = f"Job {record.call.call_id} ({record.call.brief()})"
            text = f"{PILOT}{job} ended. {record.state.value}: {result}"
            facts = record.call.call_id, record.state, result
            self.show(UserMessage(text, Origin.OUTCOME, outcome.images, *facts), turn)

    def add_instructions(
        self, instructions: Sequence[Instruction], turn: TurnAccess | None
    ) -> None:
        for instruction in instructions:
            self.show(UserMessage(instruction.text, images=instruction.images), turn)
            if instruction.spoken and turn:
                self._transcript.note(prompts.VOICE)

    def show(self, message: UserMessage, turn: TurnAccess | None) -> None:
        if message.images and self.images != "attach":
            text = f"{message.text} {prompts.UNSEEN_PICTURE[self.images]}"
            message = replace(message, text=text, images=())
        self._transcript.append(message)
        if turn:
            for image in message.images:
                turn.emit(ImageShown(image))

    def _result(self, outcome: Outcome | None) -> tuple[CallState, str]:
        if outcome is None:  # the pilot went down before it had recorded the call
            return CallState.NOT_EXECUTED, "the pilot restarted before it was made"
        if outcome.instruction:
            return CallState.SUCCEEDED, prompts.CARRY_OUT.format(outcome.instruction)
        if outcome.was_job:
            return CallState.PENDING, f"job {outcome.record.call.call_id} is running"
        return outcome.record.state, excerpt(outcome.record.detail, self._result_chars)
