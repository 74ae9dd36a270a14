"""The calls that the pilot makes for itself: readings, and what it asks a Robonix deployment."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from robonix_pilot.core.calls import Call, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Body
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.rules import Target
from robonix_pilot.core.state.pushed import PushingExecutor, Watch
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.tools.cache import ToolboxCache
from robonix_pilot.core.tools.toolbox import Toolbox
from robonix_pilot.core.user_files import UserFiles


@dataclass(frozen=True)
class PilotsOwnCalls:
    """A `ports.OwnCalls`. They take the call path, but belong to no task and to no history."""

    _start: Callable[[Sequence[PlanStep]], None]
    _toolboxes: ToolboxCache
    _auth_token: str = field(default="", repr=False)

    def with_token(self, auth_token: str) -> PilotsOwnCalls:
        return replace(self, _auth_token=auth_token)

    def allows(self, capability: Capability) -> bool:
        target = self._toolboxes.policy.target(capability)
        return not (target.denied or target.capability.traits.waits_for_approval)

    async def call(self, capability: Capability, arguments: JsonObject, purpose: str) -> CallResult:
        try:
            toolbox = self._toolboxes.latest
            if toolbox is None or capability not in toolbox.offered:
                toolbox = await self._toolboxes.get()
        except TaskError as error:
            return CallResult(CallState.NOT_EXECUTED, str(error))
        if capability not in toolbox.offered:
            return CallResult(CallState.NOT_EXECUTED, "it is no longer offered")
        return await self._call(toolbox, toolbox.target_of(capability), arguments, purpose)

    async def read(self, reading: str, purpose: str) -> str:
        """The result that gives a reading. Raises RefusedError or TaskError."""
        known = self._toolboxes.former_readings.get(reading) or self._toolboxes.latest
        toolbox = known or await self._toolboxes.get()
        try:
            source = toolbox.source_of(reading)
        except RefusedError:  # it may have been offered since
            toolbox = await self._toolboxes.get()
            source = toolbox.source_of(reading)
        result = await self._call(toolbox, source, {}, purpose)
        if result.outcome is not CallState.SUCCEEDED:
            raise RefusedError(f"cannot be read: {result.text:.200}")
        return result.text

    async def _call(
        self, toolbox: Toolbox, target: Target, arguments: JsonObject, purpose: str
    ) -> CallResult:
        resolved = toolbox.resolve(target.name, json.dumps(arguments, ensure_ascii=False))
        if resolved.refusal:
            return CallResult(CallState.REJECTED, str(resolved.refusal))
        caller = _NoTask(purpose, self._auth_token, self._toolboxes.files)
        step = PlanStep(resolved.call, target, caller)
        self._start([step])
        try:
            await step.ended.wait()
        finally:
            step.cancel("it was given up")
        assert step.result
        return step.result


class WatchFinder:
    """Finds the pushed values of a reading, where the call path would have nothing to add."""

    def __init__(self, executor: PushingExecutor | None, toolboxes: ToolboxCache) -> None:
        self._executor = executor
        self._toolboxes = toolboxes
        self._calls: dict[str, tuple[Toolbox, Call | None]] = {}  # by reading

    def __call__(self, reading: str, *, steady: bool) -> Watch | None:
        """None if it has to be called for, which also gives the cause of any refusal."""
        toolbox = self._toolboxes.former_readings.get(reading) or self._toolboxes.latest
        if toolbox is None or self._executor is None:
            return None
        if reading not in self._calls or self._calls[reading][0] is not toolbox:
            self._calls[reading] = toolbox, _plain_call(toolbox, reading)
        call = self._calls[reading][1]
        return self._executor.watch(call, steady=steady) if call else None


def _plain_call(toolbox: Toolbox, reading: str) -> Call | None:
    """The call that gives a reading, unless a rule refuses it or has to see each try."""
    try:
        source = toolbox.source_of(reading)
    except RefusedError:
        return None
    traits = source.capability.traits
    if source.guards or traits.retries or traits.timeout_s or source.capability.then:
        return None
    resolved = toolbox.resolve(source.name, "{}")
    return None if resolved.refusal else resolved.call


@dataclass
class _NoTask:
    session_id: str
    auth_token: str = field(repr=False)
    files: UserFiles
    turn_id: str = ""
    eyes: None = None
    task_ids: list[str] = field(default_factory=list)

    def emit(self, body: Body) -> None:
        """Nobody watches."""

    def on_change(self, step: PlanStep) -> None:
        """Nobody watches."""

    async def ask_approval(self, step: PlanStep) -> None:
        raise RefusedError(
            "it needs approval, and no operator is asked about the pilot's own calls"
        )

    async def wait_for_turn(self, step: PlanStep) -> bool:
        return False  # a reading holds no part

    async def serve(self, step: PlanStep) -> CallResult:
        return CallResult(CallState.FAILED, "only a task can call it")
