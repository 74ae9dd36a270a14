"""Named readings of the robot. Nothing is read unless somebody asks for it."""

from __future__ import annotations

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Collection
from contextlib import aclosing

from robonix_pilot.core.calls import Batch, Call, CallEnded, CallState
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.conditions import Reading, Readings
from robonix_pilot.core.context.toolbox import ToolboxCache
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.ports import Executor, ExecutorError
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.waits import Background, within

REUSE_S = 0.05  # so that one reading serves everybody who asks at about the same time
MIN_WAIT_S = 2.0
SESSION = "state"

log = logging.getLogger(__name__)


class StateReader:
    """Its calls are read-only and take no argument, so they need no journal, hook or approval."""

    def __init__(self, executor: Executor, policy: Policy, toolboxes: ToolboxCache) -> None:
        self.sources = policy.world.state
        self._executor = executor
        self._policy = policy
        self._toolboxes = toolboxes
        self._background = Background()
        self._latest: dict[str, tuple[float, asyncio.Task[Reading]]] = {}

    async def read(self, names: Collection[str], newer_than: float = 0.0) -> Readings:
        """`newer_than` is a time.monotonic(). A reading that fails says why, and nothing raises."""
        asked = {name: self.ask(name, newer_than) for name in names}
        return {name: await asyncio.shield(reading) for name, reading in asked.items()}

    def ask(self, name: str, newer_than: float = 0.0) -> asyncio.Task[Reading]:
        now, (asked, reading) = time.monotonic(), self._latest.get(name, (0.0, None))
        if reading is None or asked < max(newer_than, now - REUSE_S):
            reading = self._background.spawn(self._read(name, now))
            self._latest[name] = now, reading
        return reading

    def close(self) -> None:
        self._background.cancel_all()

    async def _read(self, name: str, asked: float) -> Reading:
        seconds = max(MIN_WAIT_S, self.sources[name].max_age_s)
        try:
            text = await within(seconds, self._call(name))
        except TimeoutError:
            return Reading(None, f"is stale: there was no answer in {seconds:g} s", asked)
        except RefusedError as problem:
            return Reading(None, str(problem), asked)
        except (ExecutorError, TaskError) as error:
            return Reading(None, f"cannot be read: {error}", asked)
        try:
            return Reading(json.loads(text, parse_constant=lambda _: None), "", asked)
        except (ValueError, RecursionError):
            return Reading(text, "", asked)

    async def _call(self, name: str) -> str:
        source, call_id = await self._source(name), uuid.uuid4().hex
        call = Call(call_id, source.short_name, source.provider_id, source.contract_id, "{}")
        result = None
        async with aclosing(self._executor.execute(Batch(call_id, SESSION, 0, (call,)))) as updates:
            async for update in updates:
                result = update.result if isinstance(update, CallEnded) else result
        if result is None or result.outcome is not CallState.SUCCEEDED:
            raise RefusedError(f"cannot be read: {result.text if result else 'no result':.200}")
        return result.text

    async def _source(self, name: str) -> Capability:
        known = self._toolboxes.latest
        try:
            return self._policy.source_of(name, known.offered if known else ())
        except RefusedError:  # it may have been offered since
            return self._policy.source_of(name, (await self._toolboxes.get(log.warning)).offered)
