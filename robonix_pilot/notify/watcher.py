"""Decides from the pilot's events and status when a person is needed."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.status import PilotStatus
from robonix_pilot.core.tasks import ErrorCode, State, TaskResult, Wait
from robonix_pilot.core.unattended import is_unattended
from robonix_pilot.notify.alert import Alert, Kind, quoted

APPROVAL = Kind("an approval is needed")
QUESTION = Kind("a question is not answered")
STOP = Kind("the robot may still be moving", urgent=True)
FAILURE = Kind("a task has failed", can_wait=True)
HELD = Kind("a task is held", can_wait=True)
OVERDUE = Kind("a task waits for too long", can_wait=True)

LOOK_AFTER_S = 0.2  # the status changes often, and most of all during a stop

_Key = tuple[str, str]  # a session, and a task of it


class Watcher:
    def __init__(
        self, status: Callable[[], PilotStatus], tell: Callable[[Alert], None], wait_s: float
    ) -> None:
        """`wait_s` is the time that the people who are there have to answer."""
        self._status = status
        self._tell = tell
        self._wait_s = wait_s
        self._texts: dict[_Key, str] = {}  # of the tasks that have not ended
        self._requests: dict[_Key, tuple[str, asyncio.TimerHandle]] = {}  # with the call's id
        self._unconfirmed: set[str] = set()  # call ids
        self._look: asyncio.TimerHandle | None = None

    def observe(self, event: events.Event) -> None:
        key = event.session_id, event.task_id
        match event.body:
            case events.Accepted(text=text) | events.TurnStarted(text=text):
                self._texts[key] = text
            case events.StatusChanged(state=State.WAITING_INPUT, waiting_for=kind, call=record):
                if record:
                    self._wait_for_answer(key, kind, record)
            case events.StatusChanged(state=State.QUEUED, waiting_for=kind, message=cause):
                self._end_request(key)  # it has its answer, and waits for a part
                if kind is Wait.HELD:
                    how = "`robonix-pilot queue` lists it, and can resume or cancel it."
                    self._tell(Alert(HELD, f"{self._task(key)} is held: {quoted(cause)}\n{how}"))
            case events.Overdue(text):
                self._tell(Alert(OVERDUE, f"{self._task(key)}: {quoted(text)}"))
            case events.CallChanged(record) if record.state is not CallState.WAITING:
                if key in self._requests and self._requests[key][0] == record.call.call_id:
                    self._end_request(key)
            case events.Finished(result):
                self._end_request(key)
                if _has_failed_unseen(result):
                    cause = quoted(result.message or result.error.value)
                    self._tell(Alert(FAILURE, f"{self._task(key)} has failed: {cause}"))
                self._texts.pop(key, None)

    def status_changed(self) -> None:
        if self._look is None:
            self._look = asyncio.get_running_loop().call_later(LOOK_AFTER_S, self._look_at_stops)

    def close(self) -> None:
        """Takes a last look, since the shutdown is a stop too."""
        for key in list(self._requests):
            self._end_request(key)
        if self._look:
            self._look.cancel()
        self._look_at_stops()

    def _task(self, key: _Key) -> str:
        text, task_id = self._texts.get(key), quoted(key[1])
        return f'The task "{quoted(text)}" ({task_id})' if text else f"The task {task_id}"

    def _wait_for_answer(self, key: _Key, kind: Wait, record: CallRecord) -> None:
        self._end_request(key)
        call = record.call
        if kind is Wait.APPROVAL:
            how = f"To allow it, use the console or `robonix-pilot approve {call.call_id}`."
            about, text = APPROVAL, f"waits for the approval of: {quoted(str(call))}\n{how}"
        else:
            question = quoted(str(call.arguments.get("question", "")))
            about, text = QUESTION, f'asks: "{question}"\nAnswer in the session {quoted(key[0])}.'
        alert = Alert(
            about, f"{self._task(key)} {text}", lambda: self._requests.get(key) is request
        )
        timer = asyncio.get_running_loop().call_later(self._wait_s, self._tell, alert)
        request = self._requests[key] = call.call_id, timer

    def _end_request(self, key: _Key) -> None:
        if request := self._requests.pop(key, None):
            request[1].cancel()

    def _look_at_stops(self) -> None:
        self._look = None
        known, records = self._unconfirmed, self._status().unconfirmed
        self._unconfirmed = {record.call.call_id for record in records}
        for record in records:
            if record.call.call_id not in known:
                self._tell_of_stop(record)

    def _tell_of_stop(self, record: CallRecord) -> None:
        text = (
            f"This call was not seen to end: {quoted(record.call.brief())}\n"
            "See that the robot has stopped, then run `robonix-pilot stop --clear`."
        )
        self._tell(Alert(STOP, text, lambda: record.call.call_id in self._unconfirmed))


def _has_failed_unseen(result: TaskResult) -> bool:
    """A person knows of a stop, and an unconfirmed one has its own alert."""
    if result.succeeded or result.state in (State.STOPPED, State.STOP_UNCONFIRMED):
        return False
    lost_its_sender = result.error is ErrorCode.INTERRUPTED  # the pilot has restarted since
    return lost_its_sender or is_unattended(result.session_id, result.task_id)
