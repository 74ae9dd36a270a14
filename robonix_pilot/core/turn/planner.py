"""The model's side of a turn: what it is sent, and what happens when it fails."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from robonix_pilot.core.builtin_tools import builtins_for
from robonix_pilot.core.chat import CallClosed, Fault, ModelError, Reply, Request, TextDelta
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.pictures import Pictures, caption, capture_all
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.context.transcript import BYTES_PER_TOKEN
from robonix_pilot.core.events import ContextMeasured
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT, sanitize
from robonix_pilot.core.turn.compaction import compact
from robonix_pilot.core.turn.model_request import request_reply
from robonix_pilot.core.turn.scope import Scope

# A server that silently cuts a long prompt reports far fewer tokens than it was sent.
# The lower bound keeps that from putting compaction off for ever.
SCALE_RANGE = (0.6, 4.0)


class Planner:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._parts = scope.parts
        self._model = scope.parts.model
        self._system = ""
        self._situation = ""
        self._window = 0
        self._tool_chars = 0
        self._retries = 0
        self._overflowed = False

    async def toolbox(self) -> Toolbox:
        """What can be called now. It stays the same object until that really changes."""
        try:
            offered = await self._parts.executor.capabilities()
        except ExecutorError as error:
            raise TaskError(ErrorCode.EXECUTOR_UNAVAILABLE, str(error)) from error
        shared = self._scope.shared
        known = shared.toolbox
        if known is None or (offered is not known.offered and offered != known.offered):
            known = Toolbox(offered, builtins_for(self._parts.images), self._parts.policy)
            shared.toolbox = known
            for warning in known.warnings:
                self._scope.notice(warning)
        return known

    async def prepare(self) -> Toolbox:
        """Bring the history up to date. Whatever has changed goes at its end."""
        scope = self._scope
        toolbox, notes, (images, missing) = await scope.interrupt.guard(self._gather())
        self._tool_chars = toolbox.size_chars
        if notes:
            scope.transcript.note(sanitize("\n".join(notes)))
        full = self._tokens() > self._parts.turn.compact_at * self._window
        if full and await self._compact(self._window, forced=False):
            images, missing = await scope.interrupt.guard(self._frames())  # summarising took time
        if images or missing:
            seen = [f"Now seen: {caption(images)}."] if images else []
            scope.show(UserMessage(PILOT + " ".join(seen + missing), Origin.FRAME, images))
        # The history may date from a run in which the planner was shown pictures.
        sees = self._parts.images == "attach"
        scope.transcript.prune_images(self._parts.turn.max_images if sees else 0)
        return toolbox

    async def ask(self, toolbox: Toolbox, hear: Callable[[TextDelta | CallClosed], None]) -> Reply:
        scope, transcript = self._scope, self._scope.transcript
        scope.wait_for(Wait.MODEL)
        request = Request(self._system, tuple(transcript.messages), toolbox.tools)
        reply = await scope.interrupt.guard(request_reply(scope, self._model, request, hear))
        self._retries, self._overflowed = 0, False
        if counted := reply.usage.prompt_tokens:
            low, high = SCALE_RANGE
            transcript.scale = min(high, max(low, counted / self._estimate()))
        scope.emit(ContextMeasured(max(counted, 0) or self._tokens(), self._window))
        return reply

    def will_resend(self, error: ModelError) -> bool:
        """Whether `recover` leads to the same request again."""
        return error.fault is Fault.TRANSIENT and self._may_retry(error)

    async def recover(self, error: ModelError) -> None:
        """Return when another attempt is worth making. Otherwise raise TaskError."""
        scope, delay, may_retry = self._scope, self._delay(error), self._may_retry(error)
        self._retries += 1
        if error.fault is Fault.OVERFLOW and not self._overflowed and await self._shrink():
            return
        if error.fault is Fault.TRUNCATED and may_retry:
            scope.notice(str(error))
            scope.transcript.note(prompts.CUT_OFF)
        elif error.fault is Fault.TRANSIENT and may_retry:
            scope.wait_for(Wait.RETRY, f"{error}; trying again in {delay:g} s")
            await scope.interrupt.guard(asyncio.sleep(delay))
        elif self._parts.fallback_model and self._model is self._parts.model:
            scope.notice(f"{error}; changing to the fallback model")
            self._model, self._retries = self._parts.fallback_model, 0
        else:
            if error.fault is Fault.PERMANENT:
                # A picture may be the cause, and would fail the next task too.
                scope.transcript.prune_images(0)
            raise TaskError(ErrorCode.MODEL_FAILED, str(error)) from error

    def _delay(self, error: ModelError) -> float:
        options = self._parts.turn
        backoff = min(
            options.retry_delay_s * 2.0 ** min(self._retries, 20), options.max_retry_wait_s
        )
        return backoff if error.retry_after_s is None else error.retry_after_s

    def _may_retry(self, error: ModelError) -> bool:
        options = self._parts.turn
        return (
            self._retries < options.model_retries and self._delay(error) <= options.max_retry_wait_s
        )

    async def _shrink(self) -> bool:
        """The server knows its window better than we do."""
        pruned = self._scope.transcript.prune_images(1)
        compacted = await self._compact(min(self._window, self._tokens()), forced=True)
        self._overflowed = True
        return pruned or compacted

    async def _compact(self, window: int, *, forced: bool) -> bool:
        scope = self._scope
        compacted = await compact(scope, self._model, window, forced=forced)
        still_true = "\n".join(
            filter(None, [self._situation, prompts.VOICE if scope.spoken else ""])
        )
        if compacted and still_true:
            scope.transcript.note(sanitize(still_true))
        return compacted

    async def _gather(self) -> tuple[Toolbox, list[str], Pictures]:
        return await asyncio.gather(self.toolbox(), self._notes(), self._frames())

    async def _frames(self) -> Pictures:
        if self._parts.images != "attach":
            return (), []
        return await capture_all(self._parts, self._scope.gate.last_motion)

    async def _notes(self) -> list[str]:
        deployment, scope = self._parts.deployment, self._scope
        self._window = await self._model.context_window()
        system_text = memories = situation = ""
        if deployment and self._system:
            situation = await deployment.situation(scope.auth_token)
        elif deployment:
            system_text, memories, situation = await asyncio.gather(
                deployment.system_text(scope.auth_token),
                deployment.recall(scope.submissions[0].task.text, scope.auth_token),
                deployment.situation(scope.auth_token),
            )
        if not self._system:
            has_camera = self._parts.cameras is not None
            self._system = prompts.system_prompt(
                self._parts.images, has_camera=has_camera, system_text=sanitize(system_text)
            )
        changed, self._situation = situation != self._situation, situation
        return list(filter(None, [memories, situation if changed else ""]))

    def _estimate(self) -> float:
        fixed = (len(self._system) + self._tool_chars) / BYTES_PER_TOKEN
        return fixed + self._scope.transcript.tokens

    def _tokens(self) -> int:
        return round(self._estimate() * self._scope.transcript.scale)
