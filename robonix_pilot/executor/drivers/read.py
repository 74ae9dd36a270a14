"""The `read` driver: the latest message of a topic."""

from __future__ import annotations

import asyncio
import math
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import DriverConfig, Operation
from robonix_pilot.executor.driver_keys import ReadKeys
from robonix_pilot.executor.drivers.lookup import Lookup, cause_of_failure
from robonix_pilot.executor.drivers.topic import Topic
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.live import LiveDriver, SideEffect
from robonix_pilot.executor.messages.view import MessageSelection
from robonix_pilot.executor.outcomes import succeeded
from robonix_pilot.ros.support.subscription import Received


class ReadDriver(LiveDriver):
    read_only = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = ReadKeys(entry.options)
        self._topic = Topic(options, host)
        self._show = MessageSelection(self._topic.kind, options.result, self._topic.battery)
        self._shown: tuple[list[Received], int, CallResult] | None = None

    @property
    def next_change(self) -> asyncio.Future[None]:
        return self._topic.next_message

    def note_side_effect(self, effect: SideEffect) -> None:
        self._topic.note_side_effect(effect)

    def is_settled(self) -> bool:
        return self._topic.is_settled(self.host.last_side_effect)

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._answer(self.host.last_side_effect))

    def prepare_polled(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._answer(-math.inf))

    def prepare_presumed(self) -> Operation:
        return Lookup(lambda: self._answer(self._topic.last_influence(self.host.last_side_effect)))

    async def check_ready(self) -> str:
        return await cause_of_failure(self._topic.latest())

    async def _answer(self, after: float) -> CallResult:
        heard = await self._topic.latest_of_each_publisher(after)
        seen = heard, self._topic.publishers
        if self._shown is None or self._shown[:2] != seen:  # a map is too large to convert again
            self._shown = *seen, self._result([one.message for one in heard])
        return self._shown[2]

    def _result(self, heard: list[Any]) -> CallResult:
        topic = self._topic
        message = _all_joints(heard) if len(heard) > 1 else heard[0]
        if len(heard) >= topic.publishers:
            return succeeded(self._show(message))
        note = f"the topic has {topic.publishers} publishers, and this is from {len(heard)} of them"
        return succeeded(self._show(message, note=note))


def _all_joints(states: list[Any]) -> Any:
    """One JointState. A publisher may leave a list empty, which must not shift the others."""
    merged = type(states[0])(header=states[0].header)
    merged.name = [name for state in states for name in state.name]
    for field in ("position", "velocity", "effort"):
        for state in states if any(getattr(one, field) for one in states) else ():
            values = [*getattr(state, field), *[float("nan")] * len(state.name)]
            getattr(merged, field).extend(values[: len(state.name)])
    return merged
