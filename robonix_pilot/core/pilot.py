"""The pilot as its transports see it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence

from robonix_pilot.core.dispatch.gate import Gate
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR, UnconfirmedStops
from robonix_pilot.core.events import Event, Observer
from robonix_pilot.core.intake.receiver import TaskReceiver
from robonix_pilot.core.intake.recovery import recover
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stops
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.parts import Parts
from robonix_pilot.core.status import Health, Level, PilotStatus
from robonix_pilot.core.status_tracker import StatusTracker
from robonix_pilot.core.tasks import StopReport, Task, TaskResult
from robonix_pilot.core.turn.scope import Shared
from robonix_pilot.core.turn.submission import tell
from robonix_pilot.core.waits import Background

log = logging.getLogger(__name__)


class Pilot:
    """Call every method on the asyncio loop."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._background = Background()
        self._unconfirmed = UnconfirmedStops(parts, self._background, self._status_changed)
        self._shared = Shared(parts, Gate(parts, self._unconfirmed), self._background)
        self._sessions = Sessions(self._shared)
        transcriptions = Transcriptions(self._shared)
        self._stops = Stops(self._shared, self._sessions, transcriptions)
        self._receiver = TaskReceiver(
            self._shared, self._sessions, transcriptions, self._stops, self._publish
        )
        self._status = StatusTracker()
        self._observers: list[Observer] = [
            parts.journal.record,
            self._status.observe,
            self._receiver.speech_filter.observe,
        ]
        self._watchers: list[Callable[[], None]] = []

    async def start(self, *, active: bool = True) -> None:
        """Take up what the journal says was left over. Subscribe observers first."""
        self._receiver.active = active
        self._receiver.checks.expect_repeats()
        recover(self._shared, self._sessions, self._publish)
        self._background.spawn(self._sessions.keep_tidy())

    def submit(self, task: Task, observer: Observer | None = None) -> asyncio.Future[TaskResult]:
        """Take a task without waiting. It never raises: a refusal is a result too.

        The observer gets the task's own events, and those of a turn that it joins, up to its own
        Finished, possibly before this returns. A task with no id has it in those events. Control
        tasks and dropped repeats reach that observer only. The future is cancelled, with no
        Finished, only when the pilot closes while the task waits for an operator.
        """
        return self._receiver.receive(task, observer).result

    def abort(
        self, target: str = "", *, session_id: str | None = None
    ) -> asyncio.Future[StopReport]:
        """Stop a session, task or job by its id, or everything. It acts before it returns.

        With session_id, only that session is searched.
        """
        return self._stops.abort(target, session_id=session_id)

    def approve(self, call_id: str, *, allow: bool, reason: str = "") -> bool:
        """Decide a waiting call; False if there is none with this id, or the pilot is inactive."""
        if not self._receiver.active:
            return False
        return self._sessions.decide(call_id, allow=allow, reason=reason) is not None

    def clear_stop(self) -> str:
        """An operator vouches that the robot has stopped. Returns what was cleared, in words."""
        return self._unconfirmed.clear()

    def set_active(self, active: bool) -> asyncio.Future[StopReport]:
        """An inactive pilot stops everything and refuses tasks."""
        was_active, self._receiver.active = self._receiver.active, active
        self._status_changed()
        if active or not was_active:
            return self._stops.report("nothing was stopped")
        return self._stops.abort(cause="the pilot was deactivated")

    def subscribe(self, observer: Observer) -> None:
        self._observers.append(observer)

    def watch_status(self, changed: Callable[[], None]) -> None:
        """`changed` is called often, with each text chunk too: read `status()` when it suits."""
        self._watchers.append(changed)

    def status(self) -> PilotStatus:
        return self._status.snapshot(self._unconfirmed.calls, active=self._receiver.active)

    def health(self) -> Sequence[Health]:
        """The rows `stop` and `policy`."""
        stop = Health("stop", Level.OK, "no unconfirmed stop")
        if doubts := self._unconfirmed.describe():
            stop = Health("stop", Level.ERROR, f"{doubts}. {HOW_TO_CLEAR}")
        policy = Health("policy", Level.OK, "no idle rule found")
        if self._shared.toolbox and (warnings := self._shared.toolbox.warnings):
            policy = Health("policy", Level.WARN, "; ".join(warnings) + ". Check the spelling")
        return stop, policy

    async def close(self) -> StopReport:
        """Stop the robot and end every task, except one that waits for an operator."""
        self._receiver.active = False
        report = await self._stops.shut_down()
        self._background.cancel_all()
        return report

    def _publish(self, event: Event) -> None:
        tell(self._observers, event)
        self._status_changed()

    def _status_changed(self) -> None:
        for changed in self._watchers:
            try:
                changed()
            except Exception:  # a watcher's fault must not reach the robot
                log.exception("a status watcher failed")
