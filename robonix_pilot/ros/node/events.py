"""The engine's events as numbered `Event` messages."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import robonix_pilot.msg as msg
from robonix_pilot.core import events
from robonix_pilot.core.tasks import State
from robonix_pilot.ros.node import convert


class EventRelay:
    """An observer that numbers each task's messages without gaps, and sends them on."""

    def __init__(
        self, send: Callable[[msg.Event], None], heard: Callable[[], object] = lambda: True
    ) -> None:
        self._send = send
        self._heard = heard
        self._counts: dict[tuple[str, str], int] = {}

    def __call__(self, event: events.Event) -> None:
        kinds = _KINDS.get(type(event.body))
        if not kinds:
            return
        key = (event.session_id, event.task_id)
        first = self._counts.pop(key, 0)
        if not isinstance(event.body, events.Finished):
            self._counts[key] = first + len(kinds)
        if not self._heard():  # building a message costs far more than counting it
            return
        for sequence, kind in enumerate(kinds, first):
            self._send(
                msg.Event(
                    stamp=convert.stamp(event.time),
                    task_id=event.task_id,
                    session_id=event.session_id,
                    turn_id=event.turn_id,
                    sequence=sequence,
                    kind=kind,
                    **_fields(event.body, kind),
                )
            )


_KINDS: dict[type, tuple[int, ...]] = {
    events.Accepted: (msg.Event.ACCEPTED,),
    events.TurnStarted: (msg.Event.STATUS,),
    events.StatusChanged: (msg.Event.STATUS,),
    events.Notice: (msg.Event.STATUS,),
    events.TextChunk: (msg.Event.TEXT_CHUNK,),
    events.Planned: (msg.Event.PLAN,),
    events.CallChanged: (msg.Event.CALL_STATE,),
    events.BatchEnded: (msg.Event.BATCH_RESULT,),
    events.FinalText: (msg.Event.FINAL_TEXT,),
    # Whoever follows only STATUS events sees the end too.
    events.Finished: (msg.Event.STATUS, msg.Event.FINISHED),
}


def _fields(body: events.Body, kind: int) -> dict[str, Any]:
    match body:
        case events.Accepted(text, _, admission):
            state = State.QUEUED if admission is events.Admission.QUEUED else State.ACTIVE
            return {"state": convert.state(state), "text": text}
        case events.TurnStarted():
            return {"state": msg.Status.ACTIVE}
        case events.StatusChanged(state, waiting_for, message, call):
            return {
                "state": convert.state(state),
                "waiting_for": convert.wait(waiting_for),
                "text": message,
                "calls": [convert.call(call)] if call else [],
            }
        case events.Notice(text):
            return {"state": msg.Status.ACTIVE, "text": text}
        case events.TextChunk(number, text):
            return {"round": number, "text": text}
        case events.Planned(number, calls):
            return {"round": number, "calls": convert.calls(calls)}
        case events.CallChanged(record):
            return {"calls": [convert.call(record)]}
        case events.BatchEnded(batch, calls):
            return {"round": batch.round, "batch_id": batch.batch_id, "calls": convert.calls(calls)}
        case events.FinalText(text):
            return {"text": text}
        case events.Finished(result):
            fields = {"state": convert.state(result.state), "text": result.message}
            if kind == msg.Event.FINISHED:
                fields["result"] = convert.result(result)
            return fields
    return {}
