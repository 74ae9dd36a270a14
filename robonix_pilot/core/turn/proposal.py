"""The calls of one decision, while the planner writes it. To the planner, this is its turn."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.calls import Call
from robonix_pilot.core.chat import CallClosed, Reply, Request, TextDelta
from robonix_pilot.core.dispatch.schedule import may_start_early
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Body, TextChunk
from robonix_pilot.core.images import Found
from robonix_pilot.core.planner import Step
from robonix_pilot.core.policy.check import always_false
from robonix_pilot.core.ports import OwnCalls, Stream
from robonix_pilot.core.tools.toolbox import MalformedError, Toolbox
from robonix_pilot.core.turn.turn_state import TurnState

INVALID = "another call of this reply was rejected"


class Proposal:
    """A `TurnAccess`. Each call is checked as it is proposed, and may start early."""

    def __init__(self, turn: TurnState, round_: int = 0, toolbox: Toolbox | None = None) -> None:
        """Without a toolbox it takes no call."""
        self.steps: list[PlanStep] = []
        self.invalid = False
        self.has_text = False
        self.is_open = toolbox is not None
        self._turn = turn
        self._round = round_
        self._toolbox = toolbox

    @property
    def own_calls(self) -> OwnCalls:
        return self._turn.dispatcher.own_calls.with_token(self._turn.reporter.auth_token)

    @property
    def has_camera(self) -> bool:
        return bool(self._turn.pictures.source.cameras)

    def propose(self, step: Step) -> Call:
        if not self.is_open:
            raise asyncio.CancelledError  # its planner has not noticed that it was cancelled
        made = self.add(step)
        self.start_early()
        return made

    def refusal(self, step: Step) -> str:
        toolbox = self._toolbox or self._turn.dispatcher.toolboxes.latest
        if toolbox is None:
            return ""
        resolved = toolbox.resolve(step.name, _json_text(step))
        if resolved.refusal:
            return str(resolved.refusal)
        return always_false(resolved.target, resolved.call.arguments)

    def write(self, text: str) -> None:
        if self.is_open and not self._turn.interrupt.fired:
            self.has_text = True
            self.emit(TextChunk(self._round, text))

    def emit(self, body: Body) -> None:
        self._turn.reporter.emit(body)

    async def pictures(self) -> Found:
        return await self._turn.pictures.capture()

    async def ask_model(
        self,
        stream: Stream,
        request: Request,
        hear: Callable[[TextDelta | CallClosed], None] | None = None,
    ) -> Reply:
        return await self._turn.reporter.ask_model(stream, request, hear)

    def add(self, step: Step) -> Call:
        assert self._toolbox
        calls, limit = self._turn.calls, self._turn.limits.calls_per_reply
        resolved = self._toolbox.resolve(step.name, _json_text(step))
        if len(self.steps) >= limit:
            surplus = MalformedError(f"a reply may have at most {limit} calls")
            resolved = replace(resolved, refusal=surplus)
        self.steps.append(made := calls.add(resolved))
        calls.reject_if_refused(made, resolved)
        if made.failed:
            self.invalid = True
            for earlier in self.steps:
                if not earlier.traits.read_only:
                    earlier.cancel(INVALID)
        return made.call

    def start_early(self) -> None:
        """Start each call that need not wait for the rest of the decision."""
        turn = self._turn
        allowed = turn.options.early_starts and not turn.options.sequential
        if not (allowed and self.is_open) or self.invalid or turn.interrupt.fired:
            return
        for index, step in enumerate(self.steps):
            if not step.dispatched:
                if step.result is not None or not may_start_early(step, self.steps[:index]):
                    return
                turn.dispatcher.start([step], self._round, early=True)


def _json_text(step: Step) -> str:
    given = step.arguments
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
