"""What waits to be sent to one URL. Alerts that come too fast share a message."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections import deque
from dataclasses import dataclass, field

from robonix_pilot.core.waits import Notifier, first_of
from robonix_pilot.notify import sending
from robonix_pilot.notify.alert import Alert, Kind, body_of

BURST = 3  # messages of one kind that go out at once
FIRST_GAP_S = 30.0  # between the next ones; it doubles with each, for a kind that can wait
LONGEST_GAP_S = 1800.0
QUIET_S = 2 * LONGEST_GAP_S  # after which a new burst may come
RETRY_S = (5.0, 15.0, 30.0, 60.0, 120.0, 300.0)  # the last one goes on, as the network may be away
MAX_WAITING = 50  # of one kind

log = logging.getLogger(__name__)


@dataclass
class _Line:
    """The alerts of one kind."""

    waiting: deque[Alert] = field(default_factory=deque)
    left_out: int = 0
    sent: int = 0  # messages since it was last quiet
    last_sent: float = -math.inf
    failures: int = 0  # in a row
    due: float = 0.0  # no message goes out before this time.monotonic()

    def note_sent(self, kind: Kind, now: float) -> None:
        self.sent = 1 if now - self.last_sent > QUIET_S else self.sent + 1
        self.last_sent, self.failures = now, 0
        doublings = min(self.sent - BURST, 16) if kind.can_wait else 0
        gap = min(FIRST_GAP_S * 2.0**doublings, LONGEST_GAP_S)
        self.due = now + gap if self.sent >= BURST else now

    def note_failure(self, now: float) -> None:
        self.due = now + RETRY_S[min(self.failures, len(RETRY_S) - 1)]
        self.failures += 1


class Endpoint:
    def __init__(self, url: str, number: int, robot: str) -> None:
        self.problem = ""  # of the latest try
        self._url = url
        self._name = f"URL {number} of notify.urls"
        self._robot = robot
        self._lines: dict[Kind, _Line] = {}
        self._added = Notifier()

    def add(self, alert: Alert) -> None:
        line = self._lines.setdefault(alert.kind, _Line())
        line.waiting.append(alert)
        if len(line.waiting) > MAX_WAITING:
            line.waiting.popleft()
            line.left_out += 1
        self._added.notify()

    async def run(self) -> None:
        """One message at a time, so that there is at most one process for it."""
        while True:
            now = time.monotonic()
            waiting = {kind: line for kind, line in self._lines.items() if line.waiting}
            if due := [kind for kind, line in waiting.items() if line.due <= now]:
                await self._send(min(due, key=lambda kind: (not kind.urgent, waiting[kind].due)))
                await asyncio.sleep(0)
            else:
                timeout = min((line.due - now for line in waiting.values()), default=None)
                await first_of(self._added.future, timeout=timeout)

    def send_urgent_after_exit(self) -> None:
        for kind, line in self._lines.items():
            if kind.urgent and (alerts := [one for one in line.waiting if one.still_holds()]):
                sending.send_after_exit(self._url, self._title(kind), body_of(alerts))

    async def _send(self, kind: Kind) -> None:
        line = self._lines[kind]
        line.waiting = deque(alert for alert in line.waiting if alert.still_holds())
        if not (alerts := list(line.waiting)):
            line.left_out = 0
            return
        left_out, body = line.left_out, body_of(alerts, line.left_out)
        if cause := await sending.send(self._url, self._title(kind), body, urgent=kind.urgent):
            if not self.problem:
                log.warning("A message to %s was not sent: %s. Trying on", self._name, cause)
            self.problem = f"{self._name}: {cause}"
            line.note_failure(time.monotonic())
            return
        log.info("Told %s: %s", self._name, kind.title)
        self.problem = ""
        line.note_sent(kind, time.monotonic())
        pushed_out = line.left_out - left_out  # by newer ones, while it was being sent
        for _ in range(len(alerts) - pushed_out):
            line.waiting.popleft()
        line.left_out = max(pushed_out - len(alerts), 0)

    def _title(self, kind: Kind) -> str:
        return f"{self._robot}: {kind.title}"
