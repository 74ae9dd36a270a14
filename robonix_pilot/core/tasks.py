"""Tasks, and how they end. The enums mirror the constants of the ROS messages by name."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.commands import Budget, Command, Instruct
from robonix_pilot.core.text import sanitize

DEFAULT_SESSION = "default"
MAX_PRIORITY = 1_000_000  # and the least is its negative


class Source(enum.Enum):
    TEXT = 0
    AUDIO = 1
    API = 2


class WhenBusy(enum.Enum):
    STEER = "steer"
    QUEUE = "queue"
    REPLACE = "replace"
    REJECT = "reject"


class Standing(enum.IntEnum):
    """Who has given a task. Among tasks of one priority, the higher can pause the lower."""

    CLOCK = 0  # `cron` or `every_s`; also what a trigger's task has set for later
    CONDITION = 1  # `when`
    PERSON = 2
    REPLACING = 3  # a trigger with `when_busy: replace`


@dataclass(frozen=True)
class Firing:
    """Of a routine's trigger."""

    routine: str
    standing: Standing


@dataclass(frozen=True)
class Delivery:
    """The times of a request that may have been long on its way, in seconds since 1970."""

    sent: float  # by the sender's clock, which may be wrong; 0 if it is unknown
    received: float  # by ours

    @property
    def lag(self) -> float:
        return self.received - self.sent


@dataclass(frozen=True)
class Person:
    """Whose token a request has. The shared token, and a route with none, have no name."""

    name: str = ""
    viewer: bool = False  # can only watch and stop

    def __str__(self) -> str:
        return self.name or "an operator"

    @property
    def refusal(self) -> str:
        return f"{self} is a viewer, and can only watch and stop"


@dataclass(frozen=True)
class Task:
    text: str = ""
    task_id: str = ""  # empty: the pilot makes one, and drops quick repeats of the same text
    session_id: str = DEFAULT_SESSION
    source: Source = Source.TEXT
    command: Command = field(default_factory=Instruct)
    audio: bytes = field(default=b"", repr=False)
    expect: str = ""
    budget: Budget = field(default_factory=Budget)
    spoken: bool = False  # the reply is to be said aloud, though the task came as text
    required_turn_id: str = ""  # it is refused if another turn is running
    when_busy: WhenBusy | None = None
    usual_when_busy: WhenBusy | None = None  # its route's, which comes before the setting
    auth_token: str = field(default="", repr=False)
    automatic: bool = False  # a trigger sent it
    delivery: Delivery | None = None  # from a route that can deliver late, such as DDS
    priority: int = 0
    firing: Firing | None = None
    given_by: Person = Person()
    answers: str = ""  # the call id of a question; it is refused unless that is still open
    leaves_requests: bool = False  # it is no answer, and refuses no call that waits for approval
    only_if_stop: bool = False  # anything else in it is refused

    @property
    def may_only_stop(self) -> bool:
        return self.only_if_stop or self.given_by.viewer

    @property
    def is_spoken(self) -> bool:
        return self.spoken or self.source is Source.AUDIO

    @property
    def is_plain(self) -> bool:
        """It is nothing but its words."""
        return self.command == Instruct()


class State(enum.Enum):
    IDLE = "idle"
    ACTIVE = "active"
    WAITING_INPUT = "waiting_input"
    STOPPING = "stopping"
    QUEUED = "queued"
    INACTIVE = "inactive"
    COMPLETED = "completed"
    FAILED = "failed"
    STOPPED = "stopped"
    STOP_UNCONFIRMED = "stop_unconfirmed"


class Wait(enum.Enum):
    NONE = "none"
    MODEL = "model"
    CALL = "call"
    BACKGROUND = "background"
    APPROVAL = "approval"
    ANSWER = "answer"
    RETRY = "retry"
    PAUSED = "paused"  # this and the next go with the state QUEUED
    HELD = "held"


class ErrorCode(enum.Enum):
    NONE = "none"
    INVALID_TASK = "invalid_task"
    DUPLICATE = "duplicate"
    BUSY = "busy"
    INACTIVE = "inactive"
    WRONG_TURN = "wrong_turn"
    TRANSCRIPTION_FAILED = "transcription_failed"
    ABORTED = "aborted"
    REPLACED = "replaced"
    PREEMPTED = "preempted"
    INTERRUPTED = "interrupted"
    STOP_UNCONFIRMED = "stop_unconfirmed"
    ROUND_LIMIT = "round_limit"
    FAILURE_LIMIT = "failure_limit"
    REPEAT_LIMIT = "repeat_limit"
    TIME_LIMIT = "time_limit"
    BUDGET_LIMIT = "budget_limit"
    MODEL_FAILED = "model_failed"
    EXECUTOR_UNAVAILABLE = "executor_unavailable"
    HOOK_FAILED = "hook_failed"
    JOURNAL_FAILED = "journal_failed"
    CALL_FAILED = "call_failed"
    GOAL_NOT_MET = "goal_not_met"
    DECLINED = "declined"
    INTERNAL = "internal"


# The message of a task that was a command, and made no call that changes anything.
NOTHING_DONE = "nothing was done"


class Verdict(str, enum.Enum):
    """Whether a task did what was asked. It compares equal to its name in lower case."""

    ACHIEVED = "achieved"
    ANSWERED = "answered"
    UNVERIFIED = "unverified"
    NOT_ACHIEVED = "not_achieved"
    DECLINED = "declined"

    def __str__(self) -> str:
        return self.value

    @classmethod
    def of(cls, error: ErrorCode) -> Verdict:
        """As far as an error code tells it."""
        known = {ErrorCode.NONE: cls.UNVERIFIED, ErrorCode.DECLINED: cls.DECLINED}
        return known.get(error, cls.NOT_ACHIEVED)


class TaskError(Exception):
    """Refuses or ends a task, with a cause that an operator can read."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(sanitize(message))
        self.code = code


@dataclass(frozen=True)
class TaskResult:
    """COMPLETED says that the turn ran to its end; only `succeeded` says that it went well."""

    task_id: str
    session_id: str
    state: State
    error: ErrorCode = ErrorCode.NONE
    message: str = ""
    final_text: str = ""
    calls: tuple[CallRecord, ...] = ()
    verdict: Verdict = Verdict.NOT_ACHIEVED
    usage: Usage = field(default_factory=Usage)  # of the whole turn

    @property
    def succeeded(self) -> bool:
        return self.error is ErrorCode.NONE


@dataclass(frozen=True)
class StopReport:
    confirmed: bool
    message: str
    unknown_target: bool = False  # it named nothing that runs or waits, and no open session
