"""The core's values as Control messages, and back.

A message has the name of its dataclass, and so has each field and enum value. The .proto file
decides what is sent: a field that only the dataclass has stays in the pilot.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
import json
import typing
from dataclasses import dataclass
from typing import Any, TypeVar

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.status import QueueState, ScheduledTask
from robonix_pilot.core.task_record import RemarkKind
from robonix_pilot.core.tasks import ErrorCode, Source, State, StopReport, Verdict, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.rpc.schema import Message, load

T = TypeVar("T")

pb = load("control")
CONTROL = pb.services["Control"]

_BODIES = pb.Event.DESCRIPTOR.oneofs_by_name["body"].fields
_BODY_FIELDS = {getattr(events, field.message_type.name): field.name for field in _BODIES}
_ATTRIBUTES = {"error_code": "error"}  # the fields whose name differs in the core
# How a value that only a later pilot knows is read. It must never pass for a success.
_UNKNOWN: dict[type, enum.Enum] = {
    ErrorCode: ErrorCode.INTERNAL,
    State: State.FAILED,
    CallState: CallState.UNKNOWN,
    Wait: Wait.NONE,
    QueueState: QueueState.WAITING,
    Verdict: Verdict.NOT_ACHIEVED,
    Source: Source.API,
    RemarkKind: RemarkKind.NOTICE,
    events.Admission: events.Admission.QUEUED,
}


@dataclass(frozen=True)
class Capability:
    name: str
    description: str
    schema_json: str
    read_only: bool
    builtin: bool
    routine: bool = False
    drives: bool = False

    @property
    def schema(self) -> JsonObject:
        schema: JsonObject = json.loads(self.schema_json)
        return schema


@dataclass(frozen=True)
class Decision:
    """What came of an approval or a refusal."""

    taken: bool
    message: str = ""  # why it was not taken
    stop: StopReport | None = None  # set if the reason was a stop phrase


@dataclass(frozen=True)
class Picture:
    label: str
    data: bytes = dataclasses.field(repr=False)  # a JPEG


@dataclass(frozen=True)
class Pictures:
    pictures: tuple[Picture, ...]
    missing: tuple[str, ...]  # why a camera has no picture


@dataclass(frozen=True)
class Routine:
    name: str
    description: str
    schema_json: str
    program: str
    task: str
    trigger: str  # in words
    last: str  # what became of its latest firing
    saved: bool


@dataclass(frozen=True)
class Routines:
    routines: tuple[Routine, ...]
    scheduled: tuple[ScheduledTask, ...]
    paused: bool


def encode(kind: Any, value: object, **given: object) -> Message:
    """A message of this class, filled from `given` and else from the value's attributes."""
    return kind(**_fields(kind.DESCRIPTOR, value, given))


def decode(kind: type[T], message: Message) -> T:
    hints, values = _hints(typing.cast(Any, kind)), {}
    for field in message.DESCRIPTOR.fields:
        if (name := _ATTRIBUTES.get(field.name, field.name)) in hints:
            values[name] = _decode_field(hints[name], message, field)
    return kind(**values)


def is_sent(event: events.Event) -> bool:
    return type(event.body) in _BODY_FIELDS


def encode_event(event: events.Event) -> Message:
    bodies = dict.fromkeys(_BODY_FIELDS.values()) | {_BODY_FIELDS[type(event.body)]: event.body}
    return encode(pb.Event, event, **bodies)


def decode_event(message: Message) -> events.Event | None:
    """None for a kind of event that only a later pilot knows."""
    if (name := message.WhichOneof("body")) is None:
        return None
    sent = getattr(message, name)
    body = decode(getattr(events, sent.DESCRIPTOR.name), sent)
    return events.Event(message.task_id, message.session_id, message.turn_id, message.time, body)


@functools.cache
def enum_numbers(name: str) -> dict[str, int]:
    """An enum's numbers, by the names without their prefix: COMPLETED for STATE_COMPLETED."""
    values = pb.Event.DESCRIPTOR.file.enum_types_by_name[name].values
    words = sum(letter.isupper() for letter in name)
    return {value.name.split("_", words)[-1]: value.number for value in values}


def enum_name(name: str, number: int) -> str:
    """Empty for a number that the enum does not have."""
    return next((key for key, known in enum_numbers(name).items() if known == number), "")


def _fields(descriptor: Any, value: object, given: dict[str, object]) -> dict[str, Any]:
    fields = {}
    for field in descriptor.fields:
        name = field.name
        item = given[name] if name in given else getattr(value, _ATTRIBUTES.get(name, name))
        if item is not None:
            fields[name] = _encode_field(field, item)
    return fields


def _encode_field(field: Any, value: object) -> object:
    if isinstance(value, tuple | list):
        return [_encode_field(field, item) for item in value]
    if field.message_type:
        return _fields(field.message_type, value, {})
    if isinstance(value, enum.Enum):
        return enum_numbers(field.enum_type.name)[value.name]
    return sanitize(value) if isinstance(value, str) else value


def _decode_field(hint: Any, message: Message, field: Any) -> object:
    value = getattr(message, field.name)
    if field.containing_oneof and not message.HasField(field.name):
        return None
    if field.enum_type and (options := typing.get_args(hint)):  # X | None
        return _decode_field(options[0], message, field) if value else None
    if field.enum_type:
        return hint.__members__.get(enum_name(field.enum_type.name, value), _UNKNOWN[hint])
    if not field.message_type:
        return tuple(value) if typing.get_origin(hint) is tuple else value
    if typing.get_origin(hint) is tuple:
        return tuple(decode(typing.get_args(hint)[0], item) for item in value)
    if options := typing.get_args(hint):  # X | None
        return decode(options[0], value) if message.HasField(field.name) else None
    return decode(hint, value)


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)
