"""The stops that browsers have made for one pilot, and what became of them."""

from __future__ import annotations

import asyncio
import enum
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.control.messages import enum_numbers
from robonix_pilot.rpc.schema import Message

ENDED_KEPT = 64
_AT_WORK = {enum_numbers("State")[name] for name in ("ACTIVE", "WAITING_INPUT")}


class Phase(str, enum.Enum):
    OPEN = "open"  # it is repeated
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    LAPSED = "lapsed"  # it was never answered, and no page showed it for too long
    WITHDRAWN = "withdrawn"


@dataclass(eq=False)
class StopAttempt:
    request: Message
    made: float  # on the monotonic clock
    made_at: float  # on the wall clock, for people
    asked: float  # when a page last asked about it
    token: str = field(default="", repr=False)  # of the person who made it
    phase: Phase = Phase.OPEN
    message: str = ""  # the pilot's report, or why there is none yet
    delivery: asyncio.Task[None] | None = None

    def as_json(self) -> dict[str, Any]:
        return {"phase": self.phase.value, "message": self.message, "made": self.made_at}


class StopAttempts:
    """An outcome is shown only while the pilot's status gives no later news."""

    def __init__(self) -> None:
        self._by_sender: dict[str, StopAttempt] = {}
        self._outcome: StopAttempt | None = None
        self._situation: object = None  # in the first status after the outcome

    @property
    def open(self) -> list[StopAttempt]:
        return [stop for stop in self._by_sender.values() if stop.phase is Phase.OPEN]

    @property
    def shown(self) -> StopAttempt | None:
        return next(iter(self.open), self._outcome)

    def take(self, request: Message, token: str) -> StopAttempt:
        """A repeat gives the stop that is known. A sender's new stop stands in for its last."""
        if not request.sender.id:  # then it cannot be a repeat
            request.sender.id = uuid.uuid4().hex
        now, known = time.monotonic(), self._by_sender.get(request.sender.id)
        if known and known.request.sender.stops >= request.sender.stops:
            known.asked = now
            return known
        if known:
            _withdraw(self._by_sender.pop(request.sender.id))
        ended = [sender for sender, stop in self._by_sender.items() if stop.phase is not Phase.OPEN]
        for sender in ended[:-ENDED_KEPT]:
            del self._by_sender[sender]
        stop = StopAttempt(request, now - request.age_s, time.time() - request.age_s, now, token)
        self._by_sender[request.sender.id] = stop
        return stop

    def end(self, stop: StopAttempt, phase: Phase, message: str) -> None:
        stop.phase, stop.message = phase, message
        self._outcome, self._situation = stop, None

    def withdraw(self, only_of: str | None = None) -> None:
        """Give up those that were never answered: all, or those that were made with one token."""
        for stop in self.open:
            if only_of in (None, stop.token):
                _withdraw(stop)
        if self._outcome and only_of in (None, self._outcome.token):
            self.forget(Phase.LAPSED)

    def forget(self, phase: Phase) -> None:
        if self._outcome and self._outcome.phase is phase:
            self._outcome = None

    def observe(self, status: Message) -> None:
        """Takes each status that was asked for after the last outcome."""
        if self._outcome is None or self._outcome.phase is Phase.LAPSED:
            return
        situation = status.stops, status.front.session_id, status.front.task_id
        self._situation = self._situation or situation
        # Calls that were not seen to end are in the status for as long as that is true.
        if status.unconfirmed or status.state in _AT_WORK or situation != self._situation:
            self._outcome = None


def _withdraw(stop: StopAttempt) -> None:
    stop.phase = Phase.WITHDRAWN
    if stop.delivery:
        stop.delivery.cancel()
