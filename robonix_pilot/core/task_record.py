"""A task as the journal has it."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.tasks import ErrorCode, Source, State, Verdict


@dataclass(frozen=True)
class TaskEvent:
    """`journal.statements` says which kinds there are, and what each one holds."""

    time: float
    kind: str
    facts: JsonObject

    @property
    def usage(self) -> Usage:
        """Of a `model` event."""
        return Usage(**{name: self.facts[name] for name in vars(Usage()) if name in self.facts})


class RemarkKind(enum.Enum):
    SAID = "said"  # an answer or a correction
    ALLOWED = "allowed"
    REFUSED = "refused"
    CLEARED = "cleared"  # somebody vouched that the robot stands still
    PICTURE = "picture"
    NOTICE = "notice"


@dataclass(frozen=True)
class Remark:
    """What happened in a turn, beside its calls."""

    time: float
    kind: RemarkKind
    by: str = ""
    text: str = ""  # the words, or a picture's label
    id: str = ""  # of the call or the picture


@dataclass(frozen=True)
class TaskRecord:
    """A list of tasks leaves `calls` empty. The Control API sends no `joined` and no `events`."""

    task_id: str
    session_id: str
    turn_id: str  # another task's id if this one steered it; that task then has the calls
    text: str
    accepted: float
    finished: float  # zero until it has ended
    state: State  # ACTIVE until it has ended
    error: ErrorCode
    message: str
    final_text: str
    calls: tuple[CallRecord, ...] = ()
    verdict: Verdict | None = None  # once it has ended
    usage: Usage = field(default_factory=Usage)
    source: Source = Source.TEXT
    joined: tuple[TaskRecord, ...] = ()  # what steered, answered or approved in its turn
    events: tuple[TaskEvent, ...] = ()
    given_by: str = ""
    number: int = 0  # in the journal
    remarks: tuple[Remark, ...] = ()
    call_count: int = 0  # a page of the history may have fewer in `calls`

    @property
    def model_s(self) -> float:
        return float(sum(event.facts["duration_s"] for event in self.events_of("model")))

    @property
    def end(self) -> float:
        """Of an unfinished task, the last that is known of it."""
        times = [event.time for event in self.events]
        times += [max(record.started, record.finished) for record in self.calls]
        return self.finished or max([self.accepted, *times])

    def events_of(self, kind: str) -> list[TaskEvent]:
        return [event for event in self.events if event.kind == kind]
