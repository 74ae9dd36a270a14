"""The Control API's stops. A sender may repeat one, and its own late tasks cannot outlive it."""

from __future__ import annotations

import asyncio
import logging
from typing import Any

from robonix_pilot.control.messages import encode, pb
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import Person, StopReport
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import Message

SENDERS_KEPT = 1024
SENDER_ID_CHARS = 128
LATE_S = 5  # from then on, the ended task says how long the stop was on its way

log = logging.getLogger(__name__)


class StopHandlers:
    def __init__(self, pilot: Pilot, people: People) -> None:
        self._people = people
        self._pilot = pilot
        # By sender: the number of its newest stop, and the report of that stop.
        self._newest: dict[str, tuple[int, asyncio.Future[StopReport]]] = {}

    async def stop(self, request: Message, context: Any) -> Message:
        number, stopping = self._newest.get(_id(request.sender), (0, None))
        if stopping is None or request.sender.stops > number:
            stopping = self._begin(request, self._people.caller(context))
        report = await asyncio.shield(stopping)  # a caller that hangs up cancels only its answer
        return encode(pb.StopReport, report)

    def overtook(self, sender: Message) -> bool:
        """Whether a stop has arrived that the sender made after it sent this request."""
        number, _ = self._newest.get(_id(sender), (0, None))
        return bool(sender.stops < number)

    def _begin(self, request: Message, by: Person) -> asyncio.Future[StopReport]:
        late = f" {request.age_s} s ago, but the stop arrived only now"
        stopping = self._pilot.abort(
            request.target,
            session_id=request.session_id or None,
            cause=f"{by} stopped it" + (late if request.age_s >= LATE_S else ""),
        )
        scope = request.target or request.session_id or "everything"
        stopping.add_done_callback(lambda done: _log_report(scope, done))
        if sender := _id(request.sender):
            self._newest.pop(sender, None)
            self._newest[sender] = request.sender.stops, stopping
            if len(self._newest) > SENDERS_KEPT:
                del self._newest[next(iter(self._newest))]
        return stopping


def _id(sender: Message) -> str:
    return str(sender.id[:SENDER_ID_CHARS])


def _log_report(scope: str, done: asyncio.Future[StopReport]) -> None:
    if not done.cancelled() and not done.exception():
        report = done.result()
        level = logging.INFO if report.confirmed else logging.ERROR
        log.log(level, "Abort of %.40r: %s", scope, report.message)
