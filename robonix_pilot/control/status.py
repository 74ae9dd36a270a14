"""The Control API's status: the engine's, with what only the whole process knows."""

from __future__ import annotations

import math
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from robonix_pilot.control.messages import encode, pb
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.ports import Monitored
from robonix_pilot.core.status import Level
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import Message

QUEUED_IN_STATUS = 128
CHECK_EVERY_S = 1.0  # at most, however many ask


@dataclass(frozen=True)
class About:
    pilot_id: str = ""
    language: str = "en"
    hears: bool = False  # it has speech to text
    monitored: Sequence[Monitored] = ()


class StatusHandler:
    def __init__(self, pilot: Pilot, people: People, about: About) -> None:
        self._pilot = pilot
        self._people = people
        self._about = about
        self._host_name = socket.gethostname()
        self._checked = -math.inf
        self._found: dict[str, Any] = {}

    async def get_status(self, request: Message, context: Any) -> Message:
        status, about = (
            self._pilot.status(queued=0 if request.brief else QUEUED_IN_STATUS),
            self._about,
        )
        if request.brief:
            turns = (t for t in status.tasks if t.turn_id == t.task_id and not t.finished)
            status = replace(status, tasks=tuple(turns), front=replace(status.front, calls=()))
        return encode(
            pb.PilotStatus,
            status,
            pilot_id=about.pilot_id,
            host_name=self._host_name,
            language=about.language,
            hears=about.hears,
            utc_offset_s=time.localtime().tm_gmtoff,
            caller=self._people.caller(context),
            **self._check(),
        )

    def _check(self) -> dict[str, Any]:
        if time.monotonic() - self._checked >= CHECK_EVERY_S:
            self._checked = time.monotonic()
            rows = (row for part in self._about.monitored for row in part.health())
            held, overdue = self._pilot.count_unattended()
            problems = [row for row in rows if row.level is not Level.OK]
            self._found = {"problems": problems, "held": held, "overdue": overdue}
        return self._found
