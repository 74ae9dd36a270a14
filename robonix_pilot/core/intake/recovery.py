"""Putting right what a process that died left open. Nothing here sends a call."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.commands import DIRECT_CALL, CallTool
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.events import CallChanged, Observer
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.planner import Outcome, Situation
from robonix_pilot.core.state.conditions import ConditionError
from robonix_pilot.core.storage import OpenTask
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.core.turn.loop import Resumed, tell_end
from robonix_pilot.core.turn.submission import Submission

INTERRUPTED = "interrupted: the pilot went down before this task had ended"
IN_FLIGHT = "the pilot went down while it ran. It may have had effects: look before trying again"
UNFINISHED = (
    "The pilot restarted before this was finished: {!r}. Carry on only if the user says so."
)


def recover(dispatcher: Dispatcher, sessions: Sessions, publish: Observer) -> None:
    in_flight = _stop_open_batches(dispatcher)
    for left in dispatcher.journal.open_tasks():
        if dispatcher.journal.lost_changes:  # it may have been stopped or refused since
            left = replace(left, waiting=None)
        submission = Submission(left.task, publish, turn_id=left.turn_id)
        session = sessions.load(left.task.session_id)
        calls = [_closed(record, left, in_flight) for record in left.calls]
        untold = [Outcome(r) for r in calls if r.call.call_id in left.untold and r.state.final]
        if session.turn and session.turn.reporter.turn_id == left.turn_id:
            session.turn.reporter.submissions.append(submission)
            continue
        if left.waiting and any(not record.state.final for record in calls):
            if left.task.text.startswith(DIRECT_CALL):
                submission.task = replace(left.task, command=CallTool(calls[0].call.name))
            if left.waiting.expect:
                with suppress(ConditionError):  # the policy file has changed
                    conditions = dispatcher.toolboxes.policy.world.conditions
                    submission.expect = conditions.compile(left.waiting.expect)
            if session.resume(submission, Resumed(calls, untold, left.waiting)):
                continue
        calls = [_closed(record, replace(left, waiting=None), in_flight) for record in left.calls]
        for record in set(calls) - set(left.calls):
            submission.emit(CallChanged(record))
        if session.turn is None:
            outcomes = tuple(Outcome(r) for r in calls if r.call.call_id in left.untold)
            notes = (UNFINISHED.format(left.task.text),) if left.task.text else ()
            tell_end(session.planner, Situation(left.task.text, (), outcomes, notes))
        submission.finish(State.FAILED, ErrorCode.INTERRUPTED, INTERRUPTED, calls=calls)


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


def _closed(record: CallRecord, left: OpenTask, in_flight: set[str]) -> CallRecord:
    call_id = record.call.call_id
    if record.state.final or (left.waiting and left.waiting.call_id == call_id):
        return record
    if call_id in in_flight or record.started:
        return replace(record, state=CallState.UNKNOWN, detail=IN_FLIGHT, finished=time.time())
    return replace(record, state=CallState.NOT_EXECUTED, detail=INTERRUPTED, finished=time.time())
