"""Brings the history up to date before each request to a planner that reads it."""

from __future__ import annotations

import asyncio

from robonix_pilot.core.chat import Request, Usage
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.pictures import Found, caption
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.context.transcript import BYTES_PER_TOKEN
from robonix_pilot.core.events import ContextMeasured
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.ports import DeploymentContext, Planner
from robonix_pilot.core.text import PILOT, sanitize
from robonix_pilot.core.turn.compaction import compact
from robonix_pilot.core.turn.context import TurnContext
from robonix_pilot.core.turn.services import Services

# A server that silently cuts a long prompt reports far fewer tokens than it was sent.
# The lower bound keeps that from putting compaction off for ever.
SCALE_RANGE = (0.6, 4.0)


class PromptBuilder:
    """Its waits can be given up at any point: the history is then as it was, or up to date."""

    def __init__(self, turn: TurnContext, services: Services) -> None:
        self._transcript = turn.transcript
        self._reporter = turn.reporter
        self._pictures = turn.pictures
        self._compact_at = turn.options.compact_at
        self._dispatcher = services.dispatcher
        self._toolboxes = services.dispatcher.toolboxes
        self._deployment = services.deployment
        self._now = services.now
        self._system = self._situation = self._time = ""
        self._readings: list[str] = []
        self._system_text: str | None = None
        self._offered: Toolbox | None = None
        self._window = self._tool_chars = 0

    async def prepare(self, planner: Planner) -> tuple[Toolbox, Request]:
        """Whatever has changed goes at the end of the history."""
        toolbox = await (self._update(planner) if planner.reads_history else self._toolboxes.get())
        return toolbox, Request(self._system, tuple(self._transcript.messages), toolbox.tools)

    def measure(self, usage: Usage) -> None:
        if not self._window:
            return
        if counted := usage.prompt_tokens:
            low, high = SCALE_RANGE
            self._transcript.scale = min(high, max(low, counted / self._estimate()))
        self._reporter.emit(ContextMeasured(max(counted, 0) or self._tokens(), self._window))

    async def shrink(self, planner: Planner) -> bool:
        """After an overflow: the server knows its window better than we do."""
        pruned = self._transcript.prune_images(1)
        return await self.compact(planner, min(self._window, self._tokens()), forced=True) or pruned

    async def compact(self, planner: Planner, window: int, *, forced: bool) -> bool:
        known = self._toolboxes.latest
        reads = {tool.name for tool in known.tools if tool.read_only} if known else set()
        compacted = await compact(
            self._transcript, self._reporter, planner.summariser, reads, window, forced=forced
        )
        still_true = [
            self._time,
            self._situation,
            prompts.describe_state(self._readings),
            prompts.VOICE if self._reporter.spoken else "",
        ]
        if compacted and any(still_true) and self._system:
            self._transcript.note("\n".join(filter(None, still_true)))
        return compacted

    async def _update(self, planner: Planner) -> Toolbox:
        toolbox, self._window, notes, (images, missing) = await asyncio.gather(
            self._toolboxes.get(), planner.context_window(), self._notes(), self._frames()
        )
        if toolbox is not self._offered:
            self._offer(toolbox)
        if notes:
            self._transcript.note("\n".join(notes))
        full = self._tokens() > self._compact_at * self._window
        if full and await self.compact(planner, self._window, forced=False):
            images, missing = await self._frames()  # summarising took time
        if images or missing:
            seen = [f"Now seen: {caption(images)}."] if images else []
            self._pictures.show(UserMessage(PILOT + " ".join(seen + missing), Origin.FRAME, images))
        # The history may date from a run in which the planner was shown pictures.
        sees = self._pictures.planner_sees
        self._transcript.prune_images(self._pictures.source.limit if sees else 0)
        return toolbox

    async def _frames(self) -> Found:
        return await self._pictures.capture() if self._pictures.planner_sees else ((), [])

    def _offer(self, toolbox: Toolbox) -> None:
        source, self._offered, self._tool_chars = self._pictures.source, toolbox, toolbox.size_chars
        self._system = prompts.system_prompt(
            source.mode,
            has_camera=bool(source.cameras),
            system_text=self._system_text or "",
            rules=toolbox.rules_text,
        )
        self._reporter.emit(toolbox.as_event)
        for problem in self._toolboxes.problems:
            self._reporter.notice(f"the policy cannot be applied: {problem.message}")

    async def _notes(self) -> list[str]:
        """What has changed since the planner was last told."""
        if self._deployment:
            (memories, situation), state = await asyncio.gather(
                self._ask_deployment(self._deployment), self._dispatcher.state.glance()
            )
        else:
            memories, situation, state = "", "", await self._dispatcher.state.glance()
        clock = self._now().strftime("It is %A, %Y-%m-%d %H:%M (UTC%z).") if self._now else ""
        readings = prompts.describe_readings(state, self._transcript.result_chars)
        notes = [
            memories,
            clock if clock != self._time else "",
            situation if situation != self._situation else "",
            prompts.describe_state([one for one in readings if one not in self._readings]),
        ]
        self._time, self._situation, self._readings = clock, situation, readings
        return list(filter(None, notes))

    async def _ask_deployment(self, deployment: DeploymentContext) -> tuple[str, str]:
        calls = self._dispatcher.own_calls.with_token(self._reporter.auth_token)
        if self._system_text is not None:
            return "", await deployment.situation(calls)
        system_text, memories, situation = await asyncio.gather(
            deployment.system_text(),
            deployment.recall(self._reporter.lead.task.text, calls),
            deployment.situation(calls),
        )
        self._system_text = sanitize(system_text)
        return memories, situation

    def _estimate(self) -> float:
        return (len(self._system) + self._tool_chars) / BYTES_PER_TOKEN + self._transcript.tokens

    def _tokens(self) -> int:
        return round(self._estimate() * self._transcript.scale)
