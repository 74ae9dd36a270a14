"""An observer that writes the course of each task to the log."""

from __future__ import annotations

import logging

from robonix_pilot.core import events
from robonix_pilot.core.tasks import ErrorCode, State

log = logging.getLogger(__name__)

# The engine logs these itself, because some of them have no event.
_REFUSALS = (
    ErrorCode.INVALID_TASK,
    ErrorCode.BUSY,
    ErrorCode.INACTIVE,
    ErrorCode.WRONG_TURN,
    ErrorCode.TRANSCRIPTION_FAILED,
)


def log_event(event: events.Event) -> None:
    task = event.task_id[:80]
    match event.body:
        case events.Accepted(text, _, admission):
            log.info(
                "Task %s %s in session %s: %.200r", task, admission.value, event.session_id, text
            )
        case events.StatusChanged(State.WAITING_INPUT, waiting_for, message, record):
            call = f" (call {record.call.call_id})" if record else ""
            log.info("Task %s waits for an %s%s: %.300r", task, waiting_for.value, call, message)
        case events.Notice(text):
            log.warning("Task %s: %s", task, text)
        case events.CallChanged(record) if record.state.final:
            log.info(
                "Task %s: %.200s %s: %.200r", task, record.call, record.state.value, record.detail
            )
        case events.Finished(result) if result.succeeded:
            words = result.final_text or result.message
            log.info("Task %s completed, %s: %.200r", task, result.verdict, words)
        case events.Finished(result) if result.error not in _REFUSALS:
            log.warning(
                "Task %s %s (%s): %s", task, result.state.value, result.error.name, result.message
            )
