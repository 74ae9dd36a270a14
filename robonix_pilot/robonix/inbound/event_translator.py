"""The engine's events as Robonix's clients expect them, in each generation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord, CallResult, CallState
from robonix_pilot.core.tasks import ErrorCode, State, TaskResult, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.robonix.constants import NodeKind, NodeState, PilotEvent, SessionState
from robonix_pilot.robonix.generation import DIALECTS
from robonix_pilot.robonix.plans import make_plan
from robonix_pilot.robonix.results import ended_state, fill_result, node_state
from robonix_pilot.rpc.schema import Generation, Message, schema

MAX_TEXT_CHARS = 500_000  # keeps an event under the 4 MiB that clients accept


@dataclass
class Progress:
    """What has been told of a turn. A steering task's stream carries on with it."""

    rounds: int = 0
    said: tuple[int, str] = (-1, "")  # the last round's text so far
    waiting: bool = False
    plans: list[tuple[Message, dict[str, CallRecord]]] = field(default_factory=list)  # unfinished


class EventTranslator:
    """One SubmitTask stream. A plan event shows a whole reply, however its calls are batched."""

    def __init__(
        self, generation: Generation, session_id: str, progress: Progress, criterion: str = ""
    ) -> None:
        self._criterion = criterion
        self._task_id = ""
        self._generation = generation
        self._rich = DIALECTS[generation].node_states
        self._pb = schema(generation)
        self._session_id = session_id
        self._progress = progress
        self._goal: str | None = None
        self._control = False
        self._final_text = ""

    def tell(self, event: events.Event) -> Iterator[Message]:
        self._task_id = event.turn_id
        match event.body:
            case events.Accepted(admission=events.Admission.CONTROL):
                self._control = True
            case events.Accepted(text=text, admission=events.Admission.JOINED):
                self._goal = text
                yield from self._task_state("in_progress")
            case events.TurnStarted(text=text):
                self._goal = text
                turn = f"turn_id={event.turn_id}" if self._rich else ""
                yield self._status(SessionState.ACTIVE, turn)
                yield from self._task_state("in_progress")
            case events.StatusChanged() as status:
                yield from self._status_changed(status)
            case events.Notice(text=text) if self._rich and self._goal is not None:
                yield self._status(SessionState.ACTIVE, text)
            case events.TextChunk(round=number, text=text):
                last, said = self._progress.said
                self._progress.said = (number, said + text if number == last else text)
                yield self._event(PilotEvent.TEXT_CHUNK, text_chunk=_text(text))
            case events.Planned(calls=records) if records:
                yield from self._planned(event.turn_id, records)
            case events.CallChanged(record=record):
                yield from self._call_changed(record)
            case events.FinalText(text=text):
                self._final_text = text  # it is told last, after the task's state
            case events.Finished(result=result):
                yield from self._finished(result)

    def _status_changed(self, status: events.StatusChanged) -> Iterator[Message]:
        was_waiting = self._progress.waiting
        self._progress.waiting = status.state is State.WAITING_INPUT
        if self._progress.waiting:  # Robonix's clients show and speak chunks, but not this state
            yield self._event(PilotEvent.TEXT_CHUNK, text_chunk=_text(f"\n{status.message}\n"))
            call = f"call_id={status.call.call.call_id} " if status.call else ""
            yield self._status(SessionState.WAITING_INPUT, call + status.message)
        elif was_waiting or status.waiting_for is Wait.RETRY:
            yield self._status(SessionState.ACTIVE, status.message)
        elif self._rich and status.waiting_for is Wait.MODEL:
            yield self._status(SessionState.ACTIVE, status.message or "planning")

    def _planned(self, turn_id: str, records: tuple[CallRecord, ...]) -> Iterator[Message]:
        number = self._progress.rounds
        self._progress.rounds += 1
        calls = [record.call for record in records]
        plan = make_plan(
            self._generation,
            f"{turn_id}:{number}",
            self._session_id,
            number,
            calls,
            NodeKind.SEQUENCE,
        )
        self._progress.plans.append((plan, {call.call_id: CallRecord(call) for call in calls}))
        yield self._event(PilotEvent.PLAN, plan=plan)
        for record in records:  # a call may have started while the model was still writing
            yield from self._call_changed(record)

    def _call_changed(self, record: CallRecord) -> Iterator[Message]:
        call_id = record.call.call_id
        entry = next((entry for entry in self._progress.plans if call_id in entry[1]), None)
        if entry is None or entry[1][call_id].state.final:
            return
        plan, records = entry
        records[call_id] = record
        index = list(records).index(call_id) + 1
        if self._rich and record.state.final:
            state = ended_state(plan, index, _result(record))
            yield self._event(PilotEvent.NODE_STATE, node_state=state)
        elif self._rich and record.state in (CallState.RUNNING, CallState.PENDING):
            state = node_state(plan, index, NodeState.RUNNING, _text(record.detail))
            yield self._event(PilotEvent.NODE_STATE, node_state=state)
        if all(other.state.final for other in records.values()):
            self._progress.plans.remove(entry)
            yield from self._plan_ended(plan, list(records.values()))

    def _plan_ended(self, plan: Message, records: list[CallRecord]) -> Iterator[Message]:
        outcomes = {record.state for record in records} - {CallState.SUCCEEDED}
        batch = self._pb.BatchResult(
            plan_id=plan.plan_id,
            session_id=plan.session_id,
            round=plan.round,
            any_failed=bool(outcomes),
        )
        for index, record in enumerate(records, start=1):
            if self._rich:
                batch.results.append(ended_state(plan, index, _result(record)))
            else:
                fill_result(batch.results.add(), record.call, _result(record))
        if self._rich:
            failure = NodeState.CANCELED if CallState.CANCELLED in outcomes else NodeState.FAILED
            root = node_state(plan, 0, failure if outcomes else NodeState.SUCCEEDED)
            batch.results.append(root)
            yield self._event(PilotEvent.NODE_STATE, node_state=root)
        yield self._event(PilotEvent.BATCH_RESULT, batch_result=batch)

    def _finished(self, result: TaskResult) -> Iterator[Message]:
        if result.error is ErrorCode.DUPLICATE or (self._control and not self._rich):
            return
        if result.state is not State.COMPLETED:
            replaced = result.error is ErrorCode.REPLACED and DIALECTS[self._generation].task_list
            yield from self._task_state("superseded" if replaced else "failed", result.message)
            interrupted = result.state is State.STOPPED and result.error is not ErrorCode.PREEMPTED
            yield self._status(
                SessionState.FAILED, "interrupted" if interrupted else result.message
            )
            return
        text = self._final_text or result.final_text
        if text.strip() not in self._progress.said[1]:  # `rbnx ask` prints nothing but chunks
            yield self._event(PilotEvent.TEXT_CHUNK, text_chunk=_text(text))
        reason = f"{result.verdict.replace('_', ' ')}: {result.message}".removesuffix(": ")
        if (
            result.message and result.message != text and text
        ):  # the outcome, where the words may differ
            yield self._event(PilotEvent.TEXT_CHUNK, text_chunk=_text(f"\n({reason})"))
        if not result.succeeded and result.message != text:
            text = reason  # Robonix speaks the final text
        yield from self._task_state("done" if result.succeeded else "failed", reason)
        if text:
            yield self._event(PilotEvent.FINAL_TEXT, final_text=_text(text))
        yield self._status(SessionState.COMPLETED, result.message)

    def _task_state(self, status: str, reason: str = "") -> Iterator[Message]:
        if self._rich and self._goal:
            state: dict[str, object] = {"goal": _text(self._goal), "status": status}
            state |= {"task_id": self._task_id, "success_criterion": _text(self._criterion)}
            state["tasks"] = [{**state, "status_reason": _text(reason)}]
            yield self._event(PilotEvent.TASK_STATE, task_state=state)

    def _status(self, state: SessionState, message: str) -> Message:
        status = {"session_id": self._session_id, "state": state, "message": _text(message)}
        return self._event(PilotEvent.STATUS, status=status)

    def _event(self, kind: PilotEvent, **payload: Any) -> Message:
        return self._pb.PilotEvent(event_kind=kind, session_id=self._session_id, **payload)


def _result(record: CallRecord) -> CallResult:
    return CallResult(record.state, record.detail[: MAX_TEXT_CHARS // 16])


def _text(text: str) -> str:
    return sanitize(text[:MAX_TEXT_CHARS])
