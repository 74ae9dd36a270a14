"""The one stream of events that every observer reads. Observers watch and never steer."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.chat import Purpose, Usage
from robonix_pilot.core.images import Image
from robonix_pilot.core.tasks import Source, State, TaskResult, Wait


class Admission(enum.Enum):
    STARTED = "started"  # it leads a turn of its own
    QUEUED = "queued"  # it will lead one later
    JOINED = "joined"  # it steers, answers or approves in the running turn
    CONTROL = "control"  # an abort, stop or clear_stop: only its sender is told, and gets no turn


@dataclass(frozen=True)
class Accepted:
    text: str
    source: Source
    admission: Admission
    given_by: str = ""


@dataclass(frozen=True)
class Decided:
    """A person has allowed or refused a call."""

    call_id: str
    allowed: bool
    by: str


@dataclass(frozen=True)
class TurnStarted:
    text: str


@dataclass(frozen=True)
class StatusChanged:
    state: State
    waiting_for: Wait = Wait.NONE
    message: str = ""
    call: CallRecord | None = None  # the one that waits for an operator


@dataclass(frozen=True)
class Notice:
    """Something that an operator should know, such as a compaction or a retry."""

    text: str


@dataclass(frozen=True)
class Overdue:
    """The task has waited in the queue for too long. A Notice says the same."""

    text: str


@dataclass(frozen=True)
class TextChunk:
    round: int  # each attempt at a reply has a round of its own
    text: str


@dataclass(frozen=True)
class Planned:
    round: int
    calls: tuple[CallRecord, ...]


@dataclass(frozen=True)
class CallChanged:
    record: CallRecord


@dataclass(frozen=True)
class BatchSent:
    """Not sent for the pilot's own tools, which never reach the executor."""

    batch: Batch


@dataclass(frozen=True)
class BatchEnded:
    batch: Batch
    calls: tuple[CallRecord, ...]


@dataclass(frozen=True)
class ImageShown:
    image: Image


@dataclass(frozen=True)
class ModelCalled:
    """One request to the model has ended; it began duration_s before this event."""

    purpose: Purpose
    duration_s: float
    usage: Usage
    text: str = ""
    error: str = ""


@dataclass(frozen=True)
class ToolsOffered:
    """What the planner could choose from, so that the task can be replayed."""

    digest: str
    tools_json: str


@dataclass(frozen=True)
class ContextMeasured:
    tokens: int
    window_tokens: int


@dataclass(frozen=True)
class Sentence:
    """A whole speakable sentence of a voice task."""

    text: str


@dataclass(frozen=True)
class FinalText:
    text: str


@dataclass(frozen=True)
class Finished:
    """The last event of every task. A refused task has no other."""

    result: TaskResult


Body = (
    Accepted
    | Decided
    | TurnStarted
    | StatusChanged
    | Notice
    | Overdue
    | TextChunk
    | Planned
    | CallChanged
    | BatchSent
    | BatchEnded
    | ImageShown
    | ModelCalled
    | ContextMeasured
    | ToolsOffered
    | Sentence
    | FinalText
    | Finished
)


@dataclass(frozen=True)
class Event:
    """A turn's events carry its leading task's id. A joined task has only Accepted and Finished."""

    task_id: str
    session_id: str
    turn_id: str
    time: float  # seconds since the epoch
    body: Body


Observer = Callable[[Event], None]
"""Called on the loop, in order. It must not block; an exception is logged and goes no further."""
