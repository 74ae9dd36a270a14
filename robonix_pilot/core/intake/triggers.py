"""Starts routines and scheduled tasks by themselves, unless a person has stopped the robot."""

from __future__ import annotations

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Callable

from robonix_pilot.core.dispatch.state_reader import StateReader
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.routines.routine import Routine, Trigger
from robonix_pilot.core.routines.scheduled import ScheduledTask, ScheduledTasks
from robonix_pilot.core.status import PAUSED
from robonix_pilot.core.storage import Journal, JournalError
from robonix_pilot.core.tasks import ErrorCode, Source, Task, TaskError
from robonix_pilot.core.waits import Background

SESSION = "routines"
POLL_S = 0.25
LATE_S = 60.0  # a firing that is later than this is missed, and never made up
_LONGEST_SLEEP_S = 5.0  # the wall clock may be set meanwhile
_KEY = "triggers_paused"

log = logging.getLogger(__name__)


class Triggers:
    """With no trigger and no scheduled task, nothing of it runs."""

    submit: Callable[[Task], object]

    def __init__(
        self,
        library: Library,
        scheduled: ScheduledTasks,
        state: StateReader,
        sessions: Sessions,
        journal: Journal,
        background: Background,
    ) -> None:
        self.last: dict[str, str] = {}  # what became of each routine's latest firing
        self._library = library
        self._scheduled = scheduled
        self._state = state
        self._sessions = sessions
        self._journal = journal
        self._background = background
        self._routines = {one.name: one.trigger for one in library.all() if one.trigger}
        self._paused = False
        self._pauses = 0
        self._by_the_clock = ""  # the id of the latest task that a clock has started
        scheduled.on_added = self._on_scheduled

    @property
    def paused(self) -> bool:
        return self._paused and bool(self._routines or self._scheduled.all())

    def start(self) -> None:
        """Raises JournalError."""
        self._library.load()
        self._scheduled.load()
        self._paused = bool(self._journal.kept(_KEY))
        if self.paused:
            log.warning("%s", PAUSED)
        for name, trigger in self._routines.items():
            watch = self._watch_condition if trigger.when else self._watch_clock
            self._background.spawn(watch(self._library.find(name), trigger))
        for task in self._scheduled.all():
            self._background.spawn(self._run_when_due(task))

    def pause(self) -> None:
        self._pauses += 1
        if not self._paused and (self._routines or self._scheduled.all()):
            self._set_paused(True)
            self._background.spawn(self._store_pause())
            log.warning("%s", PAUSED)

    def resume(self) -> str:
        was_paused = self.paused
        self._set_paused(False)
        return "the triggers are resumed" if was_paused else "the triggers were not paused"

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        self._journal.keep(_KEY, paused)

    async def _store_pause(self) -> None:
        try:
            await self._journal.sync()
        except JournalError as error:  # the journal writes it as soon as it can
            log.warning("A restart now would resume the triggers: %s", error)

    async def _watch_clock(self, routine: Routine, trigger: Trigger) -> None:
        due = time.time()
        while True:
            if trigger.next_after:
                due = trigger.next_after(max(due, time.time()))
                if not await _sleep_until(due):
                    self._note(routine, "missed, because the clock was set or the computer slept")
                    continue
            else:
                await asyncio.sleep(trigger.every_s)
            pauses = self._pauses
            while self._fire(routine, trigger) is None and pauses == self._pauses:  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)

    async def _watch_condition(self, routine: Routine, trigger: Trigger) -> None:
        assert trigger.when
        armed, false_since = True, None
        while True:
            await asyncio.sleep(POLL_S)
            if self._paused:
                continue
            readings = await self._state.read(trigger.when.reads)
            if not trigger.when.why_false(readings):
                false_since = None
                armed = armed and (self._paused or self._fire(routine, trigger) is None)
            elif not any(reading.problem for reading in readings.values()):
                false_since = false_since or time.monotonic()
                armed = armed or time.monotonic() - false_since >= trigger.rearm_s

    def _fire(self, routine: Routine, trigger: Trigger) -> bool | None:
        """Whether it was started. None if it has to wait, and is to be tried again."""
        busy = [session for _, session in self._sessions.busy()]
        if self._paused or (busy and trigger.when_busy == "skip"):
            self._note(routine, "skipped: " + ("paused" if self._paused else "the robot was busy"))
            return False
        for session in busy:
            is_routine_round = bool(trigger.when) and self._by_the_clock in session.task_ids
            if trigger.when_busy == "replace" or is_routine_round:
                session.stop(TaskError(ErrorCode.REPLACED, f"it gave way to {routine.name}"))
        if busy:
            return None
        task_id = f"{routine.name}-{uuid.uuid4().hex[:12]}"
        self._by_the_clock = "" if trigger.when else task_id
        self._note(routine, "started")
        options = json.dumps({"routine": routine.name})
        self.submit(Task("", task_id, SESSION, Source.API, options, automatic=True))
        return True

    def _note(self, routine: Routine, what: str) -> None:
        self.last[routine.name] = f"{what} at {time.strftime('%Y-%m-%d %H:%M:%S')}"
        log.debug("Routine %s: %s", routine.name, what)

    def _on_scheduled(self, task: ScheduledTask) -> str:
        if self._paused and not self._routines and self._scheduled.all() == [task]:
            self._set_paused(False)  # nothing is left of what the stop has paused
        self._background.spawn(self._run_when_due(task))
        return f"{PAUSED}, and until then it will not start." if self._paused else ""

    async def _run_when_due(self, task: ScheduledTask) -> None:
        in_time = await _sleep_until(task.due, lambda: task in self._scheduled.all())
        paused = self._paused
        if not self._scheduled.cancel(task.id):
            return
        if paused or not in_time:
            log.warning(
                "Not started, as %s: %s", "a stop paused it" if paused else "it is late", task
            )
            return
        options = json.dumps({"when_busy": "queue", "modality": "voice" if task.spoken else "text"})
        self.submit(Task(task.text, f"later-{task.id}", task.session_id, Source.API, options))


async def _sleep_until(due: float, wanted: Callable[[], bool] = lambda: True) -> bool:
    """False if that time is long past."""
    while (left := due - time.time()) > 0 and wanted():  # noqa: ASYNC110
        await asyncio.sleep(min(left, _LONGEST_SLEEP_S))
    return -left <= LATE_S
