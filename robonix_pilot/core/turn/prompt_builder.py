"""Brings the history up to date before each request to a planner that reads it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime

from robonix_pilot.core.chat import Request, Usage
from robonix_pilot.core.conditions import Readings
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.pictures import Found, caption
from robonix_pilot.core.context.toolbox import Toolbox, ToolboxCache
from robonix_pilot.core.context.transcript import BYTES_PER_TOKEN, Transcript
from robonix_pilot.core.events import ContextMeasured
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.ports import DeploymentContext, Planner
from robonix_pilot.core.text import PILOT, sanitize
from robonix_pilot.core.turn.compaction import compact
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_pictures import TurnPictures

# A server that silently cuts a long prompt reports far fewer tokens than it was sent.
# The lower bound keeps that from putting compaction off for ever.
SCALE_RANGE = (0.6, 4.0)


class PromptBuilder:
    """Its waits can be given up at any point: the history is then as it was, or up to date."""

    def __init__(
        self,
        transcript: Transcript,
        reporter: TurnReporter,
        pictures: TurnPictures,
        toolboxes: ToolboxCache,
        deployment: DeploymentContext | None,
        compact_at: float,
        read_state: Callable[[], Awaitable[Readings]],
        now: Callable[[], datetime] | None,
    ) -> None:
        self._transcript = transcript
        self._reporter = reporter
        self._pictures = pictures
        self._toolboxes = toolboxes
        self._deployment = deployment
        self._compact_at = compact_at
        self._read_state = read_state
        self._now = now
        self._system = self._situation = self._state = self._time = ""
        self._system_text: str | None = None
        self._offered: Toolbox | None = None
        self._window = self._tool_chars = 0

    async def toolbox(self) -> Toolbox:
        return await self._toolboxes.get(self._reporter.notice)

    async def prepare(self, planner: Planner) -> tuple[Toolbox, Request]:
        """Whatever has changed goes at the end of the history."""
        toolbox = await (self._update(planner) if planner.reads_history else self.toolbox())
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
            self._state,
            prompts.VOICE if self._reporter.spoken else "",
        ]
        if compacted and any(still_true) and self._system:
            self._transcript.note("\n".join(filter(None, still_true)))
        return compacted

    async def _update(self, planner: Planner) -> Toolbox:
        toolbox, self._window, notes, (images, missing) = await asyncio.gather(
            self.toolbox(), planner.context_window(), self._notes(), self._frames()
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

    async def _notes(self) -> list[str]:
        """What has changed since the planner was last told."""
        if self._deployment:
            (memories, situation), readings = await asyncio.gather(
                self._ask_deployment(self._deployment), self._read_state()
            )
        else:
            memories, situation, readings = "", "", await self._read_state()
        clock = self._now().strftime("It is %A, %Y-%m-%d %H:%M (UTC%z).") if self._now else ""
        before = self._time, self._situation, self._state
        self._time, self._situation, self._state = now = (
            clock,
            situation,
            prompts.describe_state(readings),
        )
        changed = (new for old, new in zip(before, now, strict=True) if new != old)
        return list(filter(None, [memories, *changed]))

    async def _ask_deployment(self, deployment: DeploymentContext) -> tuple[str, str]:
        token = self._reporter.auth_token
        if self._system_text is not None:
            return "", await deployment.situation(token)
        system_text, memories, situation = await asyncio.gather(
            deployment.system_text(token),
            deployment.recall(self._reporter.lead.task.text, token),
            deployment.situation(token),
        )
        self._system_text = sanitize(system_text)
        return memories, situation

    def _estimate(self) -> float:
        return (len(self._system) + self._tool_chars) / BYTES_PER_TOKEN + self._transcript.tokens

    def _tokens(self) -> int:
        return round(self._estimate() * self._transcript.scale)
