"""Putting right what a process that died left open. Nothing here sends a call."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.conditions import ConditionError
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.events import CallChanged, Observer
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.messages import ToolMessage, UserMessage
from robonix_pilot.core.policy import World
from robonix_pilot.core.storage import Journal, OpenTask
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.core.turn.pending_messages import outcome_message
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.task_options import TaskOptions

INTERRUPTED = "interrupted: the pilot went down before this task had ended"
IN_FLIGHT = "the pilot went down while it ran. It may have had effects: look before trying again"


def recover(
    journal: Journal, dispatcher: Dispatcher, sessions: Sessions, publish: Observer, world: World
) -> None:
    in_flight = _stop_open_batches(journal, dispatcher)
    for left in journal.open_tasks():
        if journal.lost_changes:  # it may have been stopped or refused since
            left = replace(left, waiting=None)
        submission = Submission(left.task, TaskOptions(), publish, turn_id=left.turn_id)
        session = sessions.load(left.task.session_id)
        calls = [_closed(record, left, in_flight) for record in left.calls]
        by_id = {record.call.call_id: record for record in calls}
        unanswered = [by_id.get(call.call_id) for call in session.transcript.unanswered()]
        owed = [r for r in calls if r.call.call_id in left.untold and r not in unanswered]
        owed = [r for r in owed if r.started or r.call.call_id in in_flight]

        if session.turn and session.turn.reporter.turn_id == left.turn_id:
            session.turn.reporter.submissions.append(submission)
        elif left.waiting and unanswered and all(unanswered):
            session.transcript.task_start = _start_of(left.task.text, session.transcript)
            if left.waiting.expect:
                with suppress(ConditionError):  # the policy file has changed
                    submission.expect = world.conditions.compile(left.waiting.expect)
            turn = session.new_turn(submission, resumed=True)
            turn.resume(calls, [record for record in unanswered if record], left.waiting)
            turn.pending.recovered = owed
        else:
            for record in set(calls) - set(left.calls):
                submission.emit(CallChanged(record))
            if session.turn is None:
                _repair(session.transcript, left, calls, owed)
            submission.finish(State.FAILED, ErrorCode.INTERRUPTED, INTERRUPTED, calls=calls)


def _stop_open_batches(journal: Journal, dispatcher: Dispatcher) -> set[str]:
    """Cancel each at the executor, and block motion until it is seen to end."""
    in_flight = set()
    for left in journal.open_batches():
        unseen = [r for r in left.calls if not r.state.final or r.state is CallState.UNKNOWN]
        in_flight |= {record.call.call_id for record in unseen}
        if unseen and left.side_effects:
            dispatcher.unconfirmed.add(left.batch, replace(unseen[0], state=CallState.UNKNOWN))
            continue
        journal.close_batch(left.batch.batch_id)
        if unseen:
            dispatcher.unconfirmed.send_cancel(left.batch)
    return in_flight


def _start_of(text: str, transcript: Transcript) -> int:
    places = [
        index
        for index, message in enumerate(transcript.messages)
        if isinstance(message, UserMessage) and message.text.startswith(text)
    ]
    return max(places, default=0)


def _closed(record: CallRecord, left: OpenTask, in_flight: set[str]) -> CallRecord:
    call_id = record.call.call_id
    if record.state.final or (left.waiting and left.waiting.call_id == call_id):
        return record
    if call_id in in_flight or record.started:
        return replace(record, state=CallState.UNKNOWN, detail=IN_FLIGHT, finished=time.time())
    return replace(record, state=CallState.NOT_EXECUTED, detail=INTERRUPTED, finished=time.time())


def _repair(
    transcript: Transcript, left: OpenTask, calls: Sequence[CallRecord], owed: Sequence[CallRecord]
) -> None:
    by_id = {record.call.call_id: record for record in calls}
    for call in transcript.unanswered():
        record = by_id.get(call.call_id)  # without one, it never got as far as the plan event
        state, text = (
            (record.state, record.detail) if record else (CallState.NOT_EXECUTED, INTERRUPTED)
        )
        transcript.append(ToolMessage(call.id, call.call_id, call.name, state, text))
    for record in owed:
        transcript.append(outcome_message(record, transcript.result_chars))
    if left.task.text:
        transcript.note(
            f"The pilot restarted before this was finished: {left.task.text!r}."
            " Carry on with it only if the user says so."
        )
