"""Brings the chat up to date before each request to the model."""

from __future__ import annotations

import asyncio
import enum
import json
from collections.abc import Callable, Iterator
from datetime import datetime

from robonix_pilot.core.chat import Request, Tool, Usage
from robonix_pilot.core.events import ContextMeasured
from robonix_pilot.core.images import Found, caption
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.planner import Outcome, Situation, TurnAccess
from robonix_pilot.core.ports import DeploymentContext, Model
from robonix_pilot.core.state.conditions import describe_readings, describe_state
from robonix_pilot.core.text import PILOT, sanitize
from robonix_pilot.planners.tool_calling import prompts
from robonix_pilot.planners.tool_calling.chronicle import Chronicle
from robonix_pilot.planners.tool_calling.compaction import compact
from robonix_pilot.planners.tool_calling.transcript import BYTES_PER_TOKEN, Transcript

# A server that silently cuts a long prompt reports far fewer tokens than it was sent.
# The lower bound keeps that from putting compaction off for ever.
SCALE_RANGE = (0.6, 4.0)
RESULT_CHARS_PER_WINDOW_TOKEN = 0.25


class Remedy(enum.Enum):
    """For a prompt that does not fit. The one that loses least comes first."""

    OLD_PICTURES = enum.auto()
    LONG_RESULTS = enum.auto()
    SUMMARY = enum.auto()
    SHORTER_SUMMARY = enum.auto()


class Surroundings:
    """The time, the readings, and what a deployment knows. Each is told when it has changed."""

    def __init__(
        self,
        deployment: DeploymentContext | None,
        now: Callable[[], datetime] | None,
        result_chars: int,
    ) -> None:
        self.system_text: str | None = None
        self._deployment = deployment
        self._now = now
        self._result_chars = result_chars
        self._time = self._place = ""
        self._readings: list[str] = []

    def as_told(self) -> list[str]:
        return [self._time, self._place, describe_state(self._readings)]

    async def changes(self, situation: Situation, turn: TurnAccess) -> list[str]:
        memories, place = await self._ask_deployment(situation.task, turn)
        clock = self._now().strftime("It is %A, %Y-%m-%d %H:%M (UTC%z).") if self._now else ""
        readings = describe_readings(situation.readings, self._result_chars)
        notes = [
            memories,
            clock if clock != self._time else "",
            place if place != self._place else "",
            describe_state([one for one in readings if one not in self._readings]),
        ]
        self._time, self._place, self._readings = clock, place, readings
        return list(filter(None, notes))

    async def _ask_deployment(self, task: str, turn: TurnAccess) -> tuple[str, str]:
        if (deployment := self._deployment) is None:
            return "", ""
        if self.system_text is not None:
            return "", await deployment.situation(turn.own_calls)
        system_text, memories, place = await asyncio.gather(
            deployment.system_text(),
            deployment.recall(task, turn.own_calls),
            deployment.situation(turn.own_calls),
        )
        self.system_text = sanitize(system_text)
        return memories, place


class PromptBuilder:
    """For one task. Its waits can be given up at any point."""

    def __init__(
        self,
        transcript: Transcript,
        chronicle: Chronicle,
        surroundings: Surroundings,
        options: TurnOptions,
    ) -> None:
        self._transcript = transcript
        self._chronicle = chronicle
        self._surroundings = surroundings
        self._options = options
        self._system = ""
        self._tools: tuple[Tool, ...] | None = None
        self._window = self._tool_chars = 0
        self._spoken = False
        self._frame: int | None = None  # where the last request's camera pictures are

    async def prepare(self, situation: Situation, model: Model, turn: TurnAccess) -> Request:
        """Whatever has changed goes at the end of the chat."""
        self._spoken |= any(one.spoken for one in situation.instructions)
        self._window, (images, missing), _ = await asyncio.gather(
            model.context_window(), self._frames(turn), self._note_changes(situation, turn)
        )
        if situation.tools is not self._tools:
            self._offer(situation, has_camera=turn.has_camera)
        full = self._tokens() > self._options.compact_at * self._window
        if full:  # in a small window, this may leave nothing that is worth a summary
            self._transcript.drop_seen_images()
        if full and await self.compact(model, self._window, turn, forced=False):
            images, missing = await self._frames(turn)  # summarising took time
        self._frame = len(self._transcript.messages) if images else None
        if images or missing:
            seen = [f"Now seen: {caption(images)}."] if images else []
            self._chronicle.show(
                UserMessage(PILOT + " ".join(seen + missing), Origin.FRAME, images), turn
            )
        # The chat may date from a run in which the model was shown pictures.
        self._transcript.prune_images(self._options.max_images if self._sees else 0)
        return Request(self._system, tuple(self._transcript.messages), situation.tools)

    def only_reads(self, outcome: Outcome) -> bool:
        return outcome.record.call.name in self._reads()

    def measure(self, usage: Usage, turn: TurnAccess) -> None:
        if counted := usage.prompt_tokens:
            low, high = SCALE_RANGE
            self._transcript.scale = min(high, max(low, counted / self._estimate()))
        turn.emit(ContextMeasured(max(counted, 0) or self._tokens(), self._window))

    async def shrink(self, remedies: Iterator[Remedy], model: Model, turn: TurnAccess) -> bool:
        """After an overflow, apply the next remedy that gains anything. False if none does."""
        if self._frame is not None:
            self._transcript.drop_images_at(self._frame)  # the next request takes new ones
            self._frame = None
        window = await model.context_window()
        for remedy in remedies:
            if await self._apply(remedy, model, window, turn):
                return True
        return False

    async def _apply(self, remedy: Remedy, model: Model, window: int, turn: TurnAccess) -> bool:
        if remedy is Remedy.OLD_PICTURES:
            return self._transcript.drop_seen_images()
        if remedy is Remedy.LONG_RESULTS:
            return self._transcript.shorten_results(round(window * RESULT_CHARS_PER_WINDOW_TOKEN))
        # The server knows its window better than we do.
        window = min(window, self._tokens())
        if remedy is Remedy.SHORTER_SUMMARY:
            window //= 4
        return await self.compact(model, window, turn, forced=True)

    async def compact(self, model: Model, window: int, turn: TurnAccess, *, forced: bool) -> bool:
        compacted = await compact(
            self._transcript, turn, model, self._reads(), window, forced=forced
        )
        still_true = [*self._surroundings.as_told(), prompts.VOICE if self._spoken else ""]
        if compacted and any(still_true):
            self._transcript.note("\n".join(filter(None, still_true)))
        return compacted

    @property
    def _sees(self) -> bool:
        return self._chronicle.images == "attach"

    async def _note_changes(self, situation: Situation, turn: TurnAccess) -> None:
        if notes := await self._surroundings.changes(situation, turn):
            self._transcript.note("\n".join(notes))

    async def _frames(self, turn: TurnAccess) -> Found:
        return await turn.pictures() if self._sees else ((), [])

    def _reads(self) -> set[str]:
        return {tool.name for tool in self._tools or () if tool.read_only}

    def _offer(self, situation: Situation, *, has_camera: bool) -> None:
        self._tools = situation.tools
        self._tool_chars = sum(
            len(tool.name) + len(tool.description) + len(json.dumps(tool.schema)) + 60
            for tool in situation.tools
        )
        self._system = prompts.system_prompt(
            self._chronicle.images,
            has_camera=has_camera,
            system_text=self._surroundings.system_text or "",
            rules=situation.rules,
        )

    def _estimate(self) -> float:
        return (len(self._system) + self._tool_chars) / BYTES_PER_TOKEN + self._transcript.tokens

    def _tokens(self) -> int:
        return round(self._estimate() * self._transcript.scale)
