"""Starts routines and scheduled tasks by themselves, unless a person has stopped the robot."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Callable

from robonix_pilot.core.commands import Budget, RunRoutine
from robonix_pilot.core.events import Admission, Observer
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.routines.routine import Routine, Trigger
from robonix_pilot.core.routines.scheduled import ScheduledTask
from robonix_pilot.core.status import PAUSED
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode, Source, Task, TaskError, WhenBusy
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.waits import Background

SESSION = "routines"
POLL_S = 0.25
LATE_S = 60.0  # a firing that is later than this is missed, and never made up
_LONGEST_SLEEP_S = 5.0  # the wall clock may be set meanwhile
_KEY = "triggers_paused"
_MAYBE_CANCELLED = "the journal could not be written before the restart, so it may be cancelled"

log = logging.getLogger(__name__)


class Triggers:
    """With no trigger and no scheduled task, nothing of it runs."""

    def __init__(
        self,
        services: Services,
        sessions: Sessions,
        background: Background,
        submit: Callable[[Task], object],
        publish: Observer,
    ) -> None:
        self.last: dict[str, str] = {}  # what became of each routine's latest firing
        self.problems: dict[str, str] = {}  # why a routine's `when` cannot be evaluated
        self._library = library = services.library
        self._scheduled = services.scheduled
        self._state = services.dispatcher.state
        self._journal = services.dispatcher.journal
        self._sessions = sessions
        self._background = background
        self._submit = submit
        self._publish = publish
        self._routines: dict[str, Trigger] = {}
        self._watches: dict[str, asyncio.Task[None]] = {}
        library.on_reload(self._follow_library)
        self._paused = False
        self._pauses = 0
        self._by_the_clock = ""  # the id of the latest task that a clock has started

    @property
    def paused(self) -> bool:
        return self._paused and bool(self._routines or self._scheduled.all())

    def start(self) -> None:
        """Raises JournalError."""
        self._library.load()
        self._scheduled.load()
        self._follow_library()
        self._paused = bool(self._journal.kept(_KEY))
        if self._journal.lost_changes:  # a stop or a cancel may be among them
            self._set_paused(True)
            for task in self._scheduled.all():
                self._drop(task, TaskError(ErrorCode.JOURNAL_FAILED, _MAYBE_CANCELLED))
        if self.paused:
            log.warning("%s", PAUSED)
        for task in self._scheduled.all():
            self._background.spawn(self._run_when_due(task))

    def _follow_library(self) -> None:
        """A trigger that has not changed keeps its watch, and so does not fire again."""
        old = self._routines
        self._routines = {one.name: one.trigger for one in self._library.routines if one.trigger}
        for name in [name for name in old if old[name] != self._routines.get(name)]:
            self._watches.pop(name).cancel()
            self.problems.pop(name, None)
        for name, trigger in self._routines.items():
            if name not in self._watches:
                watch = self._watch_condition if trigger.when else self._watch_clock
                routine = self._library.find(name)
                self._watches[name] = self._background.spawn(watch(routine, trigger))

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
        except JournalError as error:  # a restart sees that a change was lost, and pauses too
            log.warning("The pause is not stored yet: %s", error)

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
        armed, false_since = True, None
        while True:
            await asyncio.sleep(POLL_S)
            if self._paused:
                continue
            when = self._routines[routine.name].when  # its zones may have moved in a reload
            assert when
            holds = when.evaluate(await self._state.latest(when.reads))
            self._note_problem(routine, holds if isinstance(holds, str) else "")
            if holds is True:
                false_since = None
                armed = armed and (self._paused or self._fire(routine, trigger) is None)
            elif holds is False:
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
        self._submit(
            Task("", task_id, SESSION, Source.API, RunRoutine(routine.name), automatic=True)
        )
        return True

    def _note(self, routine: Routine, what: str) -> None:
        self.last[routine.name] = f"{what} at {time.strftime('%Y-%m-%d %H:%M:%S')}"
        log.debug("Routine %s: %s", routine.name, what)

    def _note_problem(self, routine: Routine, cause: str) -> None:
        if not cause:
            if self.problems.pop(routine.name, None):
                self._note(routine, "its condition could be evaluated again")
            return
        if routine.name not in self.problems:
            log.warning("The trigger of %s cannot fire: %s", routine.name, cause)
        self.problems[routine.name] = f"the trigger of {routine.name} cannot fire: {cause}"
        self.last[routine.name] = f"it cannot fire: {cause}"

    def on_scheduled(self, task: ScheduledTask) -> str:
        """Returns a warning for whoever has set the task."""
        if self._paused and not self._routines and self._scheduled.all() == [task]:
            self._set_paused(False)  # nothing is left of what the stop has paused
        self._background.spawn(self._run_when_due(task))
        return f"{PAUSED}, and until then it will not start." if self._paused else ""

    async def _run_when_due(self, due: ScheduledTask) -> None:
        """It waits for its session here, where a stop and its shared budget still reach it."""
        in_time = await _sleep_until(due.due, lambda: bool(self._scheduled.find(due.id)))
        while task := self._scheduled.find(due.id):
            if self._paused:
                self._drop(task, TaskError(ErrorCode.ABORTED, "a stop had paused it at its time"))
            elif not in_time:
                self._drop(task, TaskError(ErrorCode.TIME_LIMIT, "its time was long past"))
            elif any(left is not None and left <= 0 for left in (task.tokens_left, task.usd_left)):
                cause = "the task that set it has used up their budget"
                self._drop(task, TaskError(ErrorCode.BUDGET_LIMIT, cause))
            elif any(name == task.session_id for name, _ in self._sessions.busy()):
                await asyncio.sleep(POLL_S)
            else:
                self._scheduled.start(task)
                self._submit(_as_task(task))

    def _drop(self, task: ScheduledTask, why: TaskError) -> None:
        """It ends in the history, with the cause."""
        self._scheduled.cancel(task.id)
        submission = Submission(_as_task(task), self._publish)
        submission.accept(Admission.QUEUED)
        submission.fail(why)


def _as_task(task: ScheduledTask) -> Task:
    return Task(
        *(task.text, task.task_id, task.session_id, Source.API),
        budget=Budget(task.tokens_left or 0, task.usd_left or 0),
        spoken=task.spoken,
        when_busy=WhenBusy.QUEUE,
        automatic=task.automatic,
    )


async def _sleep_until(due: float, wanted: Callable[[], bool] = lambda: True) -> bool:
    """False if that time is long past."""
    while (left := due - time.time()) > 0 and wanted():  # noqa: ASYNC110
        await asyncio.sleep(min(left, _LONGEST_SLEEP_S))
    return -left <= LATE_S
