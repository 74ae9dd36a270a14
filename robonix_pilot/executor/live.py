"""A driver whose value comes by itself, as that of a topic does."""

from __future__ import annotations

import asyncio
from abc import abstractmethod
from dataclasses import dataclass

from robonix_pilot.executor.driver import Driver, Operation


@dataclass(frozen=True)
class SideEffect:
    """A call that has ended. The times are time.monotonic()."""

    contract_id: str
    began: float
    ended: float
    moves: bool
    endpoint: str  # see Driver.endpoint


class LiveDriver(Driver):
    """To take its value again costs the robot nothing."""

    @property
    @abstractmethod
    def next_change(self) -> asyncio.Future[None]:
        """Shared by all who wait, so nobody may cancel it."""

    @abstractmethod
    def note_side_effect(self, effect: SideEffect) -> None: ...

    @abstractmethod
    def prepare_presumed(self) -> Operation:
        """As `prepare`, but it does not wait after a call that is known to leave it alone."""

    @abstractmethod
    def is_settled(self) -> bool:
        """Whether `prepare` would now give its value without waiting."""
