"""The engine's values as ROS messages, and back. Enums map to constants of the same name."""

from __future__ import annotations

import math
from collections.abc import Callable

from builtin_interfaces.msg import Time

import robonix_pilot.msg as msg
from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.context_json import with_context
from robonix_pilot.core.options import Limits
from robonix_pilot.core.status import TaskStatus
from robonix_pilot.core.tasks import (
    DEFAULT_SESSION,
    ErrorCode,
    Source,
    State,
    Task,
    TaskResult,
    Wait,
)


def stamp(seconds: float) -> Time:
    whole, nanoseconds = divmod(int(seconds * 1e9), 1_000_000_000)
    return Time(sec=whole, nanosec=nanoseconds)


def state(value: State) -> int:
    return int(getattr(msg.Status, value.name))


def wait(value: Wait) -> int:
    return int(getattr(msg.Status, f"WAIT_{value.name}"))


def error_code(value: ErrorCode) -> int:
    return int(getattr(msg.TaskResult, value.name))


def call(record: CallRecord) -> msg.Call:
    return msg.Call(
        call_id=record.call.call_id,
        name=record.call.name,
        provider_id=record.call.provider_id,
        contract_id=record.call.contract_id,
        arguments_json=record.call.arguments_json,
        state=getattr(msg.Call, record.state.name),
        detail=record.detail,
        started_early=record.started_early,
        started=stamp(record.started),
        finished=stamp(record.finished),
    )


def calls(records: tuple[CallRecord, ...]) -> list[msg.Call]:
    return [call(record) for record in records]


def result(value: TaskResult) -> msg.TaskResult:
    return msg.TaskResult(
        task_id=value.task_id,
        session_id=value.session_id,
        state=state(value.state),
        error_code=error_code(value.error),
        message=value.message,
        final_text=value.final_text,
        calls=calls(value.calls),
    )


def verdict(value: TaskResult) -> msg.Verdict:
    usage = value.usage
    return msg.Verdict(
        task_id=value.task_id,
        session_id=value.session_id,
        verdict=getattr(msg.Verdict, value.verdict.name),
        error_code=error_code(value.error),
        message=value.message,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cost_usd=math.nan if usage.cost_usd is None else float(usage.cost_usd),
    )


def task_status(
    value: TaskStatus, convert_call: Callable[[CallRecord], msg.Call] = call
) -> msg.TaskStatus:
    return msg.TaskStatus(
        task_id=value.task_id,
        session_id=value.session_id,
        text=value.text,
        state=state(value.state),
        error_code=error_code(value.error),
        message=value.message,
        reply=value.reply,
        calls=list(map(convert_call, value.calls)),
        started=stamp(value.started),
        finished=stamp(value.finished),
    )


def to_task(message: msg.Task, limits: Limits) -> Task:
    sources = {source.value: source for source in Source}
    task = Task(
        text=message.text,
        task_id=message.task_id,
        session_id=message.session_id or DEFAULT_SESSION,
        source=sources.get(message.source, Source.API),
        audio=bytes(message.audio_data),
    )
    return with_context(task, message.context_json, limits)
