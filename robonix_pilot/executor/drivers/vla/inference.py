"""Asks the policy server for chunks, in a task of its own, so that no step waits for it."""

from __future__ import annotations

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.waits import Notifier
from robonix_pilot.executor.drivers.vla import wire
from robonix_pilot.executor.drivers.vla.chunks import Chunks
from robonix_pilot.executor.drivers.vla.observation import Sample
from robonix_pilot.executor.drivers.vla.skill import Skill
from robonix_pilot.executor.drivers.vla.values import FaultError


@dataclass(frozen=True)
class _Request:
    sample: Sample
    step: int
    asked: float  # time.monotonic()


class Inference:
    """One request at a time, on a connection of its own: no reply can be an earlier call's."""

    def __init__(self, skill: Skill, describe: Callable[[Sample], dict[str, Any]]) -> None:
        self.chunks = Chunks(skill.options.rate_hz, skill.options.horizon)
        self.changed = Notifier()
        self._skill = skill
        self._describe = describe
        self._began = time.monotonic()
        self._is_connected = False
        self._request: _Request | None = None
        self._asked = Notifier()
        self.task = asyncio.create_task(self._serve())  # it ends only with a fault

    def close(self) -> None:
        if not self.task.cancel():
            self.task.exception()

    def ask_if_due(self, sample: Sample) -> None:
        if self._is_connected and self._request is None and self.chunks.is_time_to_ask:
            self._request = _Request(sample, self.chunks.steps, time.monotonic())
            self._asked.notify()

    def check(self) -> None:
        """Raises FaultError if the server has failed, or is late."""
        options, now = self._skill.options, time.monotonic()
        if self.task.done():
            self.task.result()
        if not self.chunks.steps:
            if now - self._began > options.start_s:
                raise self._late("start_s", options.start_s)
        elif self._request and now - self._request.asked > options.max_latency_s:
            raise self._late("max_latency_s", options.max_latency_s)

    def _late(self, key: str, seconds: float) -> FaultError:
        return FaultError(f"{self._skill.server} is late: no chunk came in {seconds:g} s ({key})")

    async def _serve(self) -> None:
        def pack(sample: Sample) -> bytes:
            return wire.pack(self._describe(sample))

        skill = self._skill
        async with skill.server.connected() as socket:
            self._is_connected = True
            for earlier in itertools.count():
                self.changed.notify()
                while (request := self._request) is None:
                    await self._asked.wait()
                await socket.send(await asyncio.to_thread(pack, request.sample))
                chunk = wire.read_chunk(await socket.recv(), skill.command.width)
                latency_s = time.monotonic() - request.asked
                if latency_s <= skill.options.max_latency_s:
                    self.chunks.add(chunk, request.step, latency_s)
                elif earlier:
                    raise self._late("max_latency_s", skill.options.max_latency_s)
                # Or it was the first, for which a model may compile itself. It is asked for anew.
                self._request = None
