"""`Event` messages as the engine's own events again, so that one printer shows both."""

from __future__ import annotations

from typing import Any

from robonix_pilot import msg
from robonix_pilot.core import events
from robonix_pilot.core.calls import Call, CallRecord, CallState
from robonix_pilot.core.tasks import ErrorCode, Source, State, TaskResult, Wait

# Enums and constants have the same names.
_STATES = {getattr(msg.Status, state.name): state for state in State}
_WAITS = {getattr(msg.Status, f"WAIT_{wait.name}"): wait for wait in Wait}
_ERRORS = {getattr(msg.TaskResult, error.name): error for error in ErrorCode}
_CALL_STATES = {getattr(msg.Call, state.name): state for state in CallState}


def body_of(event: Any) -> events.Body | None:
    """None for a message that only repeats what another says."""
    records = tuple(map(_record, event.calls))
    match event.kind:
        case msg.Event.ACCEPTED:
            return events.Accepted(event.text, Source.TEXT, _admission(event))
        case msg.Event.STATUS if event.state < msg.Status.COMPLETED:
            state, wait = _STATES[event.state], _WAITS[event.waiting_for]
            return events.StatusChanged(state, wait, event.text, next(iter(records), None))
        case msg.Event.TEXT_CHUNK:
            return events.TextChunk(event.round, event.text)
        case msg.Event.PLAN:
            return events.Planned(event.round, records)
        case msg.Event.CALL_STATE:
            return events.CallChanged(records[0])
        case msg.Event.FINAL_TEXT:
            return events.FinalText(event.text)
        case msg.Event.FINISHED if event.turn_id == event.task_id:  # not of a task that steered
            return events.Finished(_result(event.result))
    return None


def _admission(event: Any) -> events.Admission:
    if event.state == msg.Status.QUEUED:
        return events.Admission.QUEUED
    return events.Admission.STARTED if event.turn_id == event.task_id else events.Admission.JOINED


def _record(call: Any) -> CallRecord:
    started, finished = (stamp.sec + stamp.nanosec / 1e9 for stamp in (call.started, call.finished))
    made = Call(call.call_id, call.name, call.provider_id, call.contract_id, call.arguments_json)
    state = _CALL_STATES[call.state]
    return CallRecord(made, state, call.detail, call.started_early, started, finished)


def _result(result: Any) -> TaskResult:
    return TaskResult(
        result.task_id,
        result.session_id,
        _STATES[result.state],
        _ERRORS[result.error_code],
        result.message,
        result.final_text,
        tuple(map(_record, result.calls)),
    )
