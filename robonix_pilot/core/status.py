"""A snapshot of the pilot, for whoever has not seen its events."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from datetime import datetime

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.tasks import ErrorCode, Person, State, Verdict, Wait

PAUSED = "The triggers are paused: `robonix-pilot routine resume` resumes them"
HELD_BY_A_STOP = (
    "The triggers are paused, and tasks for later are held: `robonix-pilot routine resume` resumes"
    " them"
)


@dataclass(frozen=True)
class TaskStatus:
    task_id: str = ""
    session_id: str = ""
    text: str = ""
    state: State = State.IDLE
    waiting_for: Wait = Wait.NONE
    waiting_call: CallRecord | None = None
    error: ErrorCode = ErrorCode.NONE
    message: str = ""
    reply: str = ""
    calls: tuple[CallRecord, ...] = ()
    context_tokens: int = 0
    context_window_tokens: int = 0
    started: float = 0.0
    finished: float = 0.0
    verdict: Verdict | None = None  # once it has ended
    turn_id: str = ""  # another task's id if this one has joined it
    given_by: str = ""

    @property
    def step(self) -> str:
        """The newest call that is under way, in words."""
        live = [record for record in self.calls if record.started and not record.state.final]
        return str(live[-1].call) if live else ""


class QueueState(str, enum.Enum):
    """It compares equal to its name in lower case."""

    RUNNING = "running"
    WAITING = "waiting"  # for its session, or for a part
    PAUSED = "paused"  # for a more urgent task, or by an operator
    HELD = "held"  # it goes on only when an operator resumes it
    SCHEDULED = "scheduled"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class QueueEntry:
    task_id: str
    session_id: str
    text: str
    priority: int
    state: QueueState
    reason: str = ""  # why it does not run, or is about to pause
    parts: tuple[str, ...] = ()  # that it has now
    accepted: float = 0.0
    due: float = 0.0  # of a task for later, until then
    overdue: bool = False  # it has waited for too long
    resumable: bool = False  # it is held, or an operator has paused it


@dataclass(frozen=True)
class ScheduledTask:
    id: str
    text: str
    due: float  # seconds since the epoch
    session_id: str

    def __str__(self) -> str:
        return f"{self.text!r} is set for {datetime.fromtimestamp(self.due):%Y-%m-%d %H:%M:%S}"


@dataclass(frozen=True)
class PilotStatus:
    state: State
    front: TaskStatus  # one that needs an operator, else the newest running, else the last to end
    tasks: tuple[TaskStatus, ...]
    unconfirmed: tuple[CallRecord, ...]
    triggers_paused: bool = False
    stops: int = 0  # how many stops there have been, for whoever must fall silent at one
    queue: tuple[QueueEntry, ...] = ()  # its first few entries
    queue_length: int = 0
    caller: Person = field(default_factory=Person)  # of the Control API


class Level(enum.IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Health:
    """One part's condition. Unless it is OK, the message gives a cause and what to do."""

    name: str
    level: Level
    message: str
