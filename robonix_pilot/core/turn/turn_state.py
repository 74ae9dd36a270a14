"""The state of one turn, which its parts share."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.options import Limits, TurnOptions
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.waits import Interrupt


@dataclass(frozen=True)
class TurnState:
    reporter: TurnReporter
    pictures: TurnPictures
    calls: TurnCalls
    interrupt: Interrupt
    options: TurnOptions
    limits: Limits

    @property
    def dispatcher(self) -> Dispatcher:
        return self.calls.dispatcher
