"""Every stop, from whichever route: what it cancels, which tasks it covers, and its report."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from robonix_pilot.core.dispatch.step import Cause
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.intake.checks import MAX_ID_CHARS
from robonix_pilot.core.intake.routes import Routes
from robonix_pilot.core.intake.send_times import SendTime, SendTimes
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.spoken.filter import SpeechFilter
from robonix_pilot.core.spoken.stop_finder import Stopping
from robonix_pilot.core.tasks import Delivery, ErrorCode, StopReport, Task, TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.waits import Background

MIN_PREFIX_CHARS = 4
AWAITED_WAITING = 128
WARN_FOR_S = 30.0
REMEMBERED = 4096  # stops, for what DDS delivers late
SENT_BEFORE = "it was sent before a stop, or at about the same time; if it is wanted, send it anew"

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Stop:
    target: str  # the id of a session, task or job; empty for everything
    session_id: str | None  # the only session that it is for
    error: TaskError
    arrived: float  # by time.monotonic()
    channel: str = ""  # later tasks on this ordered channel are known to have come after it
    by_person: bool = True
    covered: bool = False  # it has ended a task that had no turn yet
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # it covers no more tasks
    sent: SendTime | None = None

    @property
    def is_of_everything(self) -> bool:
        return not self.target and self.session_id is None

    def names(self, session_id: str, *ids: str) -> bool:
        return self.session_id in (None, session_id) and self.target in ("", session_id, *ids)


class Stops:
    """A stop covers each task that was sent before it, however late that is read.

    Routes keep no order among themselves. So a stop stays open until each has been read to its
    end, and covers whatever is read meanwhile. What is still on its way then is known by its stamp.
    """

    def __init__(
        self,
        services: Services,
        sessions: Sessions,
        routes: Routes,
        speech_filter: SpeechFilter,
        other_motion: Callable[[], Awaitable[str]],
        on_stop: Callable[[Stop], str],
    ) -> None:
        """`on_stop` is for tasks on their way in, and the triggers. It adds to the report."""
        self.count = 0
        self._dispatcher = services.dispatcher
        self._queue = services.queue
        self._sessions = sessions
        self._routes = routes
        self._speech_filter = speech_filter
        self._other_motion = other_motion
        self._on_stop = on_stop
        self._reports = Background()  # never cancelled: a stop is answered during a shutdown too
        self._open: list[Stop] = []
        self._send_times = SendTimes()
        self._past: deque[Stop] = deque(maxlen=REMEMBERED)
        self._missed = "", 0.0  # the last report of a stop that named nothing, and its time

    def abort(
        self,
        target: str = "",
        *,
        session_id: str | None = None,
        cause: str = "an operator stopped it",
        channel: str = "",
        by_person: bool = True,
        delivery: Delivery | None = None,
    ) -> asyncio.Future[StopReport]:
        """Stop a session, task or job by its id, or everything. With session_id, only in that one.

        It takes no lock and awaits nothing: every cancel is under way when it returns.
        """
        self._routes.count_arrival()
        if target and session_id is None:
            target = self._resolve(sanitize(target))
        error = TaskError(ErrorCode.ABORTED, cause)
        stop = Stop(target, session_id, error, time.monotonic(), channel, by_person)
        endings = []
        for step in self._dispatcher.running():
            caller = step.caller
            if stop.names(caller.session_id, *step.ids, *caller.task_ids):
                step.cancel(cause, Cause.VETOED if target in step.ids else Cause.OTHER)
                endings.append(step.ended)
        named = self._entries_named_by(stop)
        waiting = sum(entry.work is None for entry in named) if stop.is_of_everything else 0
        self._queue.end(named, error)
        # The rest of a long queue cannot start any more, and gets its statuses after the answer.
        awaited = len(self._queue.started) + AWAITED_WAITING if stop.is_of_everything else None
        endings += [entry.ended for entry in named[:awaited]]
        self.count += 1
        notes = [
            f"Tasks that waited, and were ended: {waiting}" * bool(waiting),
            self._on_stop(stop),
        ]
        self._remember(stop, delivery)
        if self._routes.polls:
            self._open.append(stop)
        return asyncio.shield(self._reports.spawn(self._report(stop, endings, notes)))

    def covering(self, task: Task, channel: str) -> TaskError | None:
        """Why a task that has only now been read must not run. Call it once for each arrival."""
        later = self._stops_after(task.delivery, channel)
        covered = any(stop.names(task.session_id, task.task_id) for stop in later)
        for stop in self._open:
            after_it = bool(channel) and channel == stop.channel
            if stop.names(task.session_id, task.task_id) and not after_it:
                stop.covered = covered = True
        return TaskError(ErrorCode.ABORTED, SENT_BEFORE) if covered else None

    def overtaking(self, task: Task, channel: str) -> TaskError | None:
        """Like `covering`, for a `clear_stop`: it cannot vouch for any stop that came after it."""
        overtaken = any(self._stops_after(task.delivery, channel))
        return TaskError(ErrorCode.ABORTED, SENT_BEFORE) if overtaken else None

    async def settled(self) -> None:
        """Whoever is told of a stop after this can send a task, and it will not be covered."""
        await self._dispatcher.unconfirmed.let_cancels_leave()
        for stop in list(self._open):
            await stop.settled.wait()

    def warning(self) -> str:
        """For a while after a stop that named nothing, since its sender may get no answer."""
        message, when = self._missed
        return message if time.monotonic() - when < WARN_FOR_S else ""

    def confirm(self, message: str) -> StopReport:
        """The message, unless any call at all has not been seen to end."""
        if calls := self._dispatcher.unconfirmed.describe():
            return StopReport(False, f"stop unconfirmed: {calls}. {HOW_TO_CLEAR}")
        return StopReport(True, message)

    def _estimate(self, delivery: Delivery) -> SendTime:
        last_stop = self._past[-1].arrived if self._past else -math.inf
        return self._send_times.estimate(delivery, last_stop)

    def _remember(self, stop: Stop, delivery: Delivery | None) -> None:
        stop.sent = self._estimate(delivery) if delivery else None
        if max(len(stop.target), len(stop.session_id or "")) <= MAX_ID_CHARS:  # or it names nothing
            self._past.append(stop)

    def _stops_after(self, delivery: Delivery | None, channel: str = "") -> Iterator[Stop]:
        """Those that may have come after the request was sent."""
        if delivery is None:
            return
        sent = self._estimate(delivery)
        for stop in reversed(self._past):
            if stop.arrived <= sent.earliest:
                return
            in_order = bool(channel) and channel == stop.channel
            if not (stop.sent and sent.follows(stop.sent, in_order=in_order)):
                yield stop

    async def _report(
        self, stop: Stop, endings: Sequence[asyncio.Event], notes: Sequence[str]
    ) -> StopReport:
        report = await self._outcome(stop, endings)
        return replace(report, message=". ".join(filter(None, [report.message, *notes])))

    async def _outcome(self, stop: Stop, endings: Sequence[asyncio.Event]) -> StopReport:
        if stop in self._open:
            try:
                await self._dispatcher.unconfirmed.let_cancels_leave()
                await self._routes.drain()
            finally:
                self._open.remove(stop)
                stop.settled.set()
        for ending in endings:
            await ending.wait()
        message = "stopped" if endings or stop.covered else "nothing was running"
        missed = bool(stop.target) and message != "stopped"
        if missed:
            message = f"nothing is running under '{stop.target:.128}'"
            self._missed = f"an abort stopped nothing: {message}", time.monotonic()
            log.warning("An abort stopped nothing: no session, task or job is %.128r", stop.target)
        unknown = missed and not self._sessions.has_known(stop.target)
        report = replace(self.confirm(message), unknown_target=unknown)
        asks = stop.is_of_everything or bool(endings)
        if report.confirmed and asks and (motion := await self._other_motion()):
            ours = "no call of ours is running" if stop.is_of_everything else "its calls have ended"
            return StopReport(False, sanitize(f"{ours}, but {motion}"))
        return report

    def _entries_named_by(self, stop: Stop) -> list[Entry]:
        """With a task go those that it has set for later. A stop of everything holds them."""
        if stop.is_of_everything:
            return self._queue.in_line()
        named = [one for one in self._queue if stop.names(one.task.session_id, *one.ids)]
        keys = {entry.key for entry in named}
        for entry in self._queue.unstarted:
            later = entry.record.later
            if later and entry.key not in keys and (entry.task.session_id, later.set_by) in keys:
                named.append(entry)
        return named

    def _resolve(self, target: str) -> str:
        """An id itself, else everything for a stop phrase, else the one id that begins so."""
        ids = {one for entry in self._queue for one in (entry.task.session_id, *entry.ids)}
        ids |= {one for step in self._dispatcher.running() for one in step.ids}
        if target in ids:
            return target
        if self._speech_filter.stopping(target) is not Stopping.NO:
            return ""
        longer = [one for one in ids if one.startswith(target)]
        unique = len(target) >= MIN_PREFIX_CHARS and len(longer) == 1
        return longer[0] if unique and not self._sessions.has_known(target) else target
