"""Puts routines into the queue at their times, unless a person has stopped the robot."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Callable

from robonix_pilot.core.builtin_tools import ASK_USER, SCHEDULE
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.commands import RunRoutine
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.scheduled import sleep_until
from robonix_pilot.core.repeating import is_repeatable
from robonix_pilot.core.routines.routine import Routine, Trigger
from robonix_pilot.core.state.conditions import Condition
from robonix_pilot.core.status import PAUSED
from robonix_pilot.core.storage import Hold, JournalError
from robonix_pilot.core.tasks import (
    ErrorCode,
    Firing,
    Source,
    Standing,
    State,
    Task,
    TaskError,
    TaskResult,
)
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.unattended import TRIGGERS_SESSION
from robonix_pilot.core.waits import Background

POLL_S = 0.25
TOGETHER_S = 1.0  # firings that are this close do not make each other skip
FIRST_RETRY_S, LONGEST_RETRY_S = 1.0, 60.0  # after a failure of a `when` routine; it doubles
_KEY = "triggers_paused"

log = logging.getLogger(__name__)

Run = asyncio.Future[TaskResult]


class Triggers:
    def __init__(
        self, services: Services, background: Background, submit: Callable[[Task], Run]
    ) -> None:
        self.last: dict[str, str] = {}  # what became of each routine's latest firing
        self.problems: dict[str, str] = {}  # why a routine's `when` cannot be evaluated
        self._library = services.library
        self._queue, self._scheduled = services.queue, services.scheduled
        self._state, self._toolboxes = services.dispatcher.state, services.dispatcher.toolboxes
        self._journal = services.dispatcher.journal
        self._background = background
        self._submit = submit
        self._triggers: dict[str, Trigger] = {}
        self._watches: dict[str, asyncio.Task[None]] = {}
        self._runs: dict[str, Run] = {}  # the latest of each routine
        self._paused = False
        self._library.on_reload(self._follow_library)

    @property
    def paused(self) -> bool:
        return self._paused and bool(self._triggers or self._scheduled.held_with_triggers())

    def start(self) -> None:
        """Raises JournalError."""
        self._library.load()
        self._follow_library()
        self._paused = bool(self._journal.kept(_KEY))
        if self._journal.lost_changes:  # a stop may be among them
            self._set_paused(True)
        if self.paused:
            log.warning("%s", PAUSED)

    def pause(self, cause: str) -> None:
        """It holds the tasks for later too."""
        self._scheduled.hold_all(cause)
        if not self._paused and (self._triggers or self._scheduled.held_with_triggers()):
            self._set_paused(True)
            self._background.spawn(self._store_pause())
            log.warning("%s", PAUSED)

    def resume(self) -> str:
        was_paused = self.paused
        self._set_paused(False)
        self._scheduled.release_all()
        return "the triggers are resumed" if was_paused else "the triggers were not paused"

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        self._journal.keep(_KEY, paused)

    async def _store_pause(self) -> None:
        try:
            await self._journal.sync()
        except JournalError as error:  # a restart sees that a change was lost, and pauses too
            log.warning("The pause is not stored yet: %s", error)

    def _follow_library(self) -> None:
        """A trigger that has not changed keeps its watch, and so does not fire again."""
        old = self._triggers
        self._triggers = {one.name: one.trigger for one in self._library.routines if one.trigger}
        for name in [name for name in old if old[name] != self._triggers.get(name)]:
            self._watches.pop(name).cancel()
            self.problems.pop(name, None)
        for name, trigger in self._triggers.items():
            if name not in self._watches:
                watch = self._watch_condition if trigger.when else self._watch_clock
                self._watches[name] = self._background.spawn(watch(name))

    async def _watch_clock(self, name: str) -> None:
        trigger, due = self._triggers[name], time.time()
        while True:
            if trigger.next_after:
                due = trigger.next_after(max(due, time.time()))
                if not await sleep_until(due):
                    self._note(name, "missed, because the clock was set or the computer slept")
                    continue
            else:
                await asyncio.sleep(trigger.every_s)
            self._fire(name)

    async def _watch_condition(self, name: str) -> None:
        while True:
            await self._until(name, holds=True)
            delay = FIRST_RETRY_S
            while (run := self._fire(name)) and await self._is_worth_another_try(name, run):
                self.last[name] += "; it is tried again while its condition holds"
                if await self._is_false_within(name, delay):
                    break
                delay = min(2 * delay, LONGEST_RETRY_S)
            else:
                await self._until(name, holds=False, for_s=self._triggers[name].rearm_s)

    async def _holds(self, name: str) -> bool | None:
        """After a short wait. None if that cannot be told, or the triggers are paused."""
        if self._paused:
            await asyncio.sleep(POLL_S)
            return None
        await self._state.until_changed(self._when(name).reads, POLL_S)
        when = self._when(name)
        holds = when.evaluate(await self._state.latest(when.reads))
        self._note_problem(name, holds if isinstance(holds, str) else "")
        return None if self._paused or isinstance(holds, str) else holds

    def _when(self, name: str) -> Condition:
        when = self._triggers[name].when  # its zones may have moved in a reload
        assert when
        return when

    async def _until(self, name: str, *, holds: bool, for_s: float = 0.0) -> None:
        since = None
        while True:
            now = await self._holds(name)
            if now is holds:
                since = since or time.monotonic()
                if time.monotonic() - since >= for_s:
                    return
            elif now is not None:
                since = None

    async def _is_false_within(self, name: str, seconds: float) -> bool:
        """False once the time is over, and the condition is seen to hold."""
        end = time.monotonic() + seconds
        while (now := await self._holds(name)) is not False:
            if now and time.monotonic() >= end:
                return False
        return True

    async def _is_worth_another_try(self, name: str, run: Run) -> bool:
        """It waits for the run's end. A run that has yet to start ends with its condition."""
        outlived = False
        while not run.done():
            if not self._unstarted(name):
                await asyncio.wait([run], timeout=POLL_S)
            elif await self._holds(name) is False and (outlived := bool(self._unstarted(name))):
                why = TaskError(ErrorCode.ABORTED, "its condition ended before its turn came")
                self._queue.end(self._unstarted(name), why)
        if run.cancelled() or (result := run.result()).succeeded:
            return False
        # After a stop of everything, it waits until the triggers are resumed.
        cancelled = result.state is State.STOPPED and not (outlived or self._paused)
        if cancelled or result.error is ErrorCode.PREEMPTED:
            return False
        return not any(map(self._must_not_repeat, result.calls))

    def _unstarted(self, name: str) -> list[Entry]:
        return [entry for entry in self._entries_of(name) if entry.work is None]

    def _must_not_repeat(self, record: CallRecord) -> bool:
        toolbox, call = self._toolboxes.latest, record.call
        if not (target := toolbox and toolbox.find(call.name)):
            return bool(record.started)
        capability = target.capability
        if capability.traits.waits_for_approval or call.name == ASK_USER.contract_id:
            return True  # a person has been asked once
        is_local = capability.is_local or capability.then
        acts = call.name == SCHEDULE.contract_id if is_local else not capability.traits.read_only
        happened = bool(record.started) and record.state is not CallState.FAILED
        return acts and happened and not is_repeatable(capability, call.arguments)

    def _entries_of(self, name: str) -> list[Entry]:
        return [one for one in self._queue if one.task.firing and one.task.firing.routine == name]

    def _fire(self, name: str) -> Run | None:
        """None if this firing is skipped."""
        routine, earlier = self._library.find(name), self._entries_of(name)
        if cause := self._why_skip(routine, earlier):
            self._note(name, f"skipped: {cause}")
            return None
        self._queue.end(earlier, TaskError(ErrorCode.REPLACED, "its trigger has fired again"))
        task = Task(
            task_id=f"{name}-{uuid.uuid4().hex[:12]}",
            session_id=TRIGGERS_SESSION,
            source=Source.API,
            command=RunRoutine(name),
            automatic=True,
            firing=Firing(name, _standing(self._triggers[name])),
        )
        self._note(name, "fired")
        run = self._runs[name] = self._submit(task)
        run.add_done_callback(lambda done: self._note_end(name, done))
        return run

    def _why_skip(self, routine: Routine, earlier: list[Entry]) -> str:
        if self._paused:
            return "paused"
        run = self._runs.get(routine.name)
        on_its_way = run is not None and not run.done() and not earlier
        if on_its_way or any(one.work or one.record.hold is not Hold.HELD for one in earlier):
            return "its last firing has not ended"
        if self._triggers[routine.name].when_busy != "skip":
            return ""
        for entry in self._queue.started:
            record = entry.record
            came_with_it = entry.task.firing and time.time() - record.accepted < TOGETHER_S
            if record.priority >= routine.priority and not (came_with_it or entry.paused):
                return "the robot was busy"
        return ""

    def _note_end(self, name: str, run: Run) -> None:
        if not run.cancelled():
            result = run.result()
            ending = "stopped" if result.state is State.STOPPED else "failed"
            cause = "" if result.succeeded else f": {result.message:.300}"
            self._note(name, "succeeded" if result.succeeded else ending, cause)

    def _note(self, name: str, what: str, cause: str = "") -> None:
        self.last[name] = f"{what} at {time.strftime('%Y-%m-%d %H:%M:%S')}{cause}"
        log.debug("Routine %s: %s", name, what)

    def _note_problem(self, name: str, cause: str) -> None:
        if not cause:
            if self.problems.pop(name, None):
                self._note(name, "its condition could be evaluated again")
            return
        if name not in self.problems:
            log.warning("The trigger of %s cannot fire: %s", name, cause)
        self.problems[name] = f"the trigger of {name} cannot fire: {cause}"
        self.last[name] = f"it cannot fire: {cause}"


def _standing(trigger: Trigger) -> Standing:
    if trigger.when_busy == "replace":
        return Standing.REPLACING
    return Standing.CONDITION if trigger.when else Standing.CLOCK
