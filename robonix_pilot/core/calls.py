"""Capability calls, and how they end."""

from __future__ import annotations

import enum
import json
from dataclasses import dataclass, field

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import Image
from robonix_pilot.core.language import _, in_english

MAX_RESULT_CHARS = 250_000  # up to here a result is whole, and a longer one is an error
LEFT_OUT = "result_left_out"  # the only key of a result that the executor found too long
# The session of readings that are taken again and again. For these the latest message will do, even
# if it is from before the last side effect.
POLLING = "state-polling"
IN_THE_TEXT, UNAVAILABLE = object(), object()  # as a result's value
# The text of a call that was skipped for an approval or a question, and is worth making again.
BEHIND_A_WAIT = "an earlier call had to wait for the user; make this call again if still needed"
_BRIEF_CHARS = 200


class CallState(enum.Enum):
    PLANNED = "planned"
    WAITING = "waiting"
    RUNNING = "running"
    PENDING = "pending"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    NOT_EXECUTED = "not_executed"
    UNKNOWN = "unknown"

    @property
    def final(self) -> bool:
        return self.value not in ("planned", "waiting", "running", "pending")


@dataclass(frozen=True)
class Call:
    """One call. The id is the pilot's own and unique across restarts."""

    call_id: str
    name: str
    provider_id: str
    contract_id: str
    arguments_json: str  # text, so that nobody can change it after it was checked

    @property
    def arguments(self) -> JsonObject:
        """A copy of the arguments."""
        arguments: JsonObject = json.loads(self.arguments_json)
        return arguments

    def __str__(self) -> str:
        return f"{self.name} {self.arguments_json}"

    def brief(self) -> str:
        """For a sentence about it. Long arguments, such as a program's source, are left out."""
        is_short = (
            len(self.arguments_json) <= _BRIEF_CHARS and '"code": ' not in self.arguments_json
        )
        return str(self) if is_short else self.name


@dataclass(frozen=True)
class CallResult:
    """How a call ended. UNKNOWN means that it was not seen to end, and may still be running."""

    outcome: CallState
    text: str = ""  # the output, or the cause
    images: tuple[Image, ...] = ()
    preempted: bool = False  # another client cancelled or replaced it, which ends the task
    # What guards and programs get, where that is not what the text says.
    value: object = field(default=IN_THE_TEXT, compare=False, repr=False)

    @classmethod
    def of(cls, record: CallRecord) -> CallResult:
        """As it was, but for its pictures."""
        value: object = IN_THE_TEXT
        if record.value_json:
            value = next(iter(json.loads(record.value_json)), UNAVAILABLE)
        return cls(record.state, record.detail, value=value)

    @property
    def value_json(self) -> str:
        """A list with the value, unless that is unavailable."""
        if self.value is IN_THE_TEXT:
            return ""
        try:
            return json.dumps([] if self.value is UNAVAILABLE else [self.value])
        except (TypeError, ValueError, RecursionError):
            return "[]"


@dataclass(frozen=True)
class GoalProgress:
    words: str
    steps_left: tuple[str, ...] = ()  # in words; the first one runs now


@dataclass(frozen=True)
class CallRecord:
    """A call as observers see it. Times are seconds since the epoch, zero until they apply."""

    call: Call
    state: CallState = CallState.PLANNED
    detail: str = ""
    started_early: bool = False
    started: float = 0.0
    finished: float = 0.0
    goal: GoalProgress | None = None  # of a call of `achieve`
    # Only the journal gets these two. With them, a program can go on after a restart.
    path: str = field(default="", compare=False, repr=False)  # its place among the task's calls
    value_json: str = field(default="", compare=False, repr=False)  # if it is not in `detail`

    def describe(self) -> str:
        """Of a call that did not succeed. In English, since models and logs get it too."""
        return in_english(lambda: outcome_sentence(self.call.name, self.state, self.detail[:300]))


@dataclass(frozen=True)
class Batch:
    """What goes to the executor at once: one call, or read-only calls that run in parallel."""

    batch_id: str
    session_id: str
    round: int
    calls: tuple[Call, ...]
    auth_token: str = field(default="", repr=False)
    is_own: bool = False  # the pilot's own call, such as a reading, and no task's


@dataclass(frozen=True)
class CallProgress:
    call_id: str
    text: str


@dataclass(frozen=True)
class CallEnded:
    call_id: str
    result: CallResult


def outcome_sentence(call: str, outcome: CallState, cause: str) -> str:
    """For a person: what became of a call that did not succeed."""
    sentence = {
        CallState.FAILED: _("{call} failed"),
        CallState.REJECTED: _("{call} was refused"),
        CallState.CANCELLED: _("{call} was cancelled"),
        CallState.NOT_EXECUTED: _("{call} was not started"),
    }.get(outcome) or _("{call} was not seen to end")
    return f"{sentence.format(call=call)}: {cause}".rstrip(": ")
