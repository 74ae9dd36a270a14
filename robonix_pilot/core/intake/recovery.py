"""Taking up what an earlier process has left. Nothing here sends a call."""

from __future__ import annotations

import time
from dataclasses import replace

from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.commands import DIRECT_CALL, CallTool
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.events import Admission, CallChanged, Observer
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.planner import Outcome, Situation
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.storage import Hold, OpenTask, QueueRecord
from robonix_pilot.core.tasks import ErrorCode, State, TaskError
from robonix_pilot.core.turn.loop import Resumed
from robonix_pilot.core.turn.services import Services

INTERRUPTED = "interrupted: the pilot went down before this task had ended"
IN_FLIGHT = "the pilot went down while it ran. It may have had effects: look before trying again"
UNFINISHED = (
    "The pilot restarted before this was finished: {!r}. Carry on only if the user says so."
)
WAS_RUNNING = "the pilot restarted while it ran"
WAS_WAITING = "the pilot restarted while it waited"
MAYBE_CANCELLED = "the journal could not be written before the restart, so it may be cancelled"


class Recovery:
    """Each task is held, but for one that is set for later, or that waits for an operator."""

    def __init__(self, services: Services, sessions: Sessions, publish: Observer) -> None:
        self._dispatcher, self._queue = services.dispatcher, services.queue
        self._journal = services.dispatcher.journal
        self._sessions = sessions
        self._publish = publish
        self._in_flight: set[str] = set()

    def run(self) -> None:
        """Raises JournalError."""
        self._in_flight = _stop_open_batches(self._dispatcher)
        entries = [self._entry_of(record) for record in self._journal.queued()]
        self._queue.restore(entries)
        by_key = {entry.key: entry for entry in entries}
        for left in self._journal.open_tasks():
            if self._journal.lost_changes:  # it may have been stopped or refused since
                left = replace(left, waiting=None)
            self._take_up(left, by_key.get((left.task.session_id, left.task.task_id)))
        for entry in entries:
            if entry.record.scheduled and self._journal.lost_changes:
                self._queue.hold(entry, MAYBE_CANCELLED)
            elif not (entry.record.scheduled or entry.work):
                self._hold(entry)

    def _entry_of(self, record: QueueRecord) -> Entry:
        task = replace(record.task, text="\n".join([record.task.text, *record.corrections]))
        return Entry(record, Submission(task, self._publish))

    def _take_up(self, left: OpenTask, entry: Entry | None) -> None:
        """It has no entry if it had joined another's turn, or if an older release has run it."""
        submission = entry.submission if entry else Submission(left.task, self._publish)
        submission.turn_id = left.turn_id
        for turn in self._sessions.turns_of(left.task.session_id):
            if turn.reporter.turn_id == left.turn_id:
                turn.reporter.submissions.append(submission)
                return
        if self._goes_on_waiting(left, entry):
            return
        calls = [self._closed(record) for record in left.calls]
        if entry:
            entry.earlier = calls
            submission.accept(Admission.QUEUED)
        for record in set(calls) - set(left.calls):
            submission.emit(CallChanged(record))
        if entry is None or entry.record.started:
            self._tell_planner(left, entry, calls)
        if entry is None:
            submission.finish(State.FAILED, ErrorCode.INTERRUPTED, INTERRUPTED, calls=calls)

    def _goes_on_waiting(self, left: OpenTask, entry: Entry | None) -> bool:
        if (waiting := left.waiting) is None or (entry and not entry.record.started):
            return False
        calls = [r if r.call.call_id == waiting.call_id else self._closed(r) for r in left.calls]
        if all(record.state.final for record in calls):
            return False
        untold = [Outcome(r) for r in calls if r.call.call_id in left.untold and r.state.final]
        session, is_new = self._sessions.load(left.task.session_id), entry is None
        if entry is None:
            task = replace(left.task, expect=waiting.expect)
            if task.text.startswith(DIRECT_CALL):
                task = replace(
                    task, command=CallTool(calls[0].call.name, calls[0].call.arguments_json)
                )
            self._queue.add(entry := self._entry_of(self._queue.record_for(task)))
        try:
            self._sessions.read_expect(entry)
            entry.earlier = calls
            self._queue.start_with(entry, lambda one: session.resume(one, Resumed(untold, waiting)))
        except TaskError:
            if is_new:
                self._queue.drop(entry)
            return False
        return True

    def _hold(self, entry: Entry) -> None:
        record = entry.record
        cause = WAS_RUNNING if record.started else WAS_WAITING
        if self._journal.lost_changes:
            cause = MAYBE_CANCELLED
        elif record.hold is Hold.HELD:
            cause = record.hold_cause
        self._queue.change(entry, hold=Hold.HELD, hold_cause=cause, started=False)
        if record.hold is Hold.HELD:  # as it was, but this process has not said so yet
            entry.announce()

    def _tell_planner(self, left: OpenTask, entry: Entry | None, calls: list[CallRecord]) -> None:
        outcomes = tuple(Outcome(r) for r in calls if r.call.call_id in left.untold)
        notes = (UNFINISHED.format(left.task.text),) if left.task.text else ()
        situation = Situation(left.task.text, (), outcomes, notes)
        self._sessions.load(left.task.session_id).tell_interrupted(entry, situation)

    def _closed(self, record: CallRecord) -> CallRecord:
        if record.state.final:
            return record
        if record.call.call_id in self._in_flight or record.started:
            return replace(record, state=CallState.UNKNOWN, detail=IN_FLIGHT, finished=time.time())
        return replace(
            record, state=CallState.NOT_EXECUTED, detail=INTERRUPTED, finished=time.time()
        )


def _stop_open_batches(dispatcher: Dispatcher) -> set[str]:
    """Cancel each at the executor, and block motion until it is seen to end."""
    in_flight = set()
    for left in dispatcher.journal.open_batches():
        unseen = [r for r in left.calls if not r.state.final or r.state is CallState.UNKNOWN]
        in_flight |= {record.call.call_id for record in unseen}
        if unseen and left.side_effects:
            dispatcher.unconfirmed.add(left.batch, replace(unseen[0], state=CallState.UNKNOWN))
            continue
        dispatcher.journal.close_batch(left.batch.batch_id)
        if unseen:
            dispatcher.unconfirmed.send_cancel(left.batch)
    return in_flight
