"""The engine's events as OpenTelemetry spans, named after its conventions for generative AI.

They hold ids, names, outcomes and counts. Words, arguments and pictures stay in the journal.
"""

from __future__ import annotations

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.tasks import State, TaskResult

_FAILURES = (CallState.FAILED, CallState.REJECTED, CallState.UNKNOWN)


class Spans:
    """A trace for each turn, with a span for each model call and each capability call."""

    def __init__(self, tracer: Tracer, pilot_id: str) -> None:
        self._tracer, self._pilot_id = tracer, pilot_id
        self._turns: dict[tuple[str, str], Span] = {}
        self._calls: dict[tuple[str, str], set[str]] = {}  # those of each turn that have a span

    def observe(self, event: events.Event) -> None:
        key, body = (event.session_id, event.turn_id), event.body
        if isinstance(body, events.TurnStarted):
            self._turns[key], self._calls[key] = self._turn(event), set()
        if (turn := self._turns.get(key)) is None:
            return
        match body:
            case events.Accepted(admission=events.Admission.JOINED):
                turn.add_event("joined", {"robonix.task.id": event.task_id}, _ns(event.time))
            case events.StatusChanged(State.WAITING_INPUT | State.STOPPING as state, wait):
                turn.add_event(state.value, {"robonix.waiting_for": wait.value}, _ns(event.time))
            case events.ModelCalled():
                self._model(turn, body, event.time)
            case events.CallChanged(record) if record.state.final:
                if record.call.call_id not in self._calls[key]:
                    self._calls[key].add(record.call.call_id)
                    self._call(turn, record, event.time)
            case events.Finished(result) if event.task_id == event.turn_id:
                del self._turns[key], self._calls[key]
                _end_turn(turn, result, event.time)

    def _turn(self, event: events.Event) -> Span:
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": self._pilot_id,
            "gen_ai.conversation.id": event.session_id,
            "robonix.task.id": event.task_id,
        }
        name = f"invoke_agent {self._pilot_id}"
        return self._tracer.start_span(
            name, Context(), attributes=attributes, start_time=_ns(event.time)
        )

    def _model(self, turn: Span, called: events.ModelCalled, end: float) -> None:
        span = self._child(turn, "chat", end - called.duration_s, SpanKind.CLIENT)
        span.set_attribute("gen_ai.operation.name", "chat")
        span.set_attribute("robonix.model.purpose", called.purpose.value)
        if called.usage.prompt_tokens:
            span.set_attribute("gen_ai.usage.input_tokens", called.usage.prompt_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", called.usage.completion_tokens)
        _end(span, end, "model_failed" if called.error else "")

    def _call(self, turn: Span, record: CallRecord, now: float) -> None:
        call, end = record.call, record.finished or now
        span = self._child(turn, f"execute_tool {call.name}", record.started or end)
        span.set_attributes(
            {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": call.name,
                "gen_ai.tool.call.id": call.call_id,
                "robonix.contract.id": call.contract_id,
                "robonix.call.outcome": record.state.value,
            }
        )
        _end(span, end, record.state.value if record.state in _FAILURES else "")

    def _child(
        self, turn: Span, name: str, start: float, kind: SpanKind = SpanKind.INTERNAL
    ) -> Span:
        parent = trace.set_span_in_context(turn)
        return self._tracer.start_span(name, parent, kind, start_time=_ns(start))


def _end_turn(span: Span, result: TaskResult, end: float) -> None:
    span.set_attribute("robonix.task.state", result.state.value)
    failed = not result.succeeded and result.state is not State.STOPPED
    _end(span, end, result.error.value if failed else "")


def _end(span: Span, end: float, error: str) -> None:
    if error:
        span.set_attribute("error.type", error)
        span.set_status(StatusCode.ERROR)
    span.end(_ns(end))


def _ns(seconds: float) -> int:
    return int(seconds * 1e9)
