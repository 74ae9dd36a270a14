"""The port of an executor that pushes readings. Any other executor is called for each of them."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from robonix_pilot.core.calls import Call
from robonix_pilot.core.state.conditions import Reading


@dataclass(frozen=True)
class Pushed:
    reading: Reading
    presumed: bool  # from before the latest side effect, which is not expected to have changed it


class Watch(Protocol):
    """The values of one reading. They stop coming soon after the last use.

    `newer_than` is a time.monotonic(), after which the executor must have begun to take the value.
    """

    def fresh(self, newer_than: float) -> Pushed | None:
        """The value that is here, if it is fresh."""

    async def next_fresh(self, newer_than: float) -> Pushed | None:
        """Wait for a fresh one, with no deadline. None if the stream has ended."""

    @property
    def next_change(self) -> asyncio.Future[None]:
        """Done when a different value has come. All who wait share it, so nobody may cancel it."""


@runtime_checkable
class PushingExecutor(Protocol):
    def watch(self, call: Call, *, steady: bool) -> Watch | None:
        """None if the results of this read-only call cannot be pushed now.

        A `steady` watch has the latest value. In any other it is from after the last side effect.
        """
