"""What an operator reads, the same in every interface. It imports little, since `stop` uses it.

Programs get the values of the enums instead, such as `not_executed`.
"""

from __future__ import annotations

import enum
import json
import re
from dataclasses import dataclass

from robonix_pilot.core.calls import Call, CallState
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.status import QueueState, TaskStatus
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import NOTHING_DONE, ErrorCode, State, TaskResult, Verdict, Wait

_BRIEF_CHARS = 300
# Control codes, halves of surrogate pairs, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


class Tone(enum.Enum):
    """Each interface gives a tone its own colour."""

    QUIET = "quiet"
    BUSY = "busy"
    WARN = "warn"
    GOOD = "good"
    BAD = "bad"
    PERSON = "person"  # what a person has said
    MODEL = "model"  # what a model has said


@dataclass(frozen=True)
class Label:
    """A state. Its words and its sign tell it without the colour."""

    words: str
    tone: Tone
    sign: str = ""
    ongoing: bool = False


STATES = {
    State.IDLE: Label("Ready", Tone.GOOD),
    State.ACTIVE: Label("Working", Tone.BUSY, "▸", ongoing=True),
    State.WAITING_INPUT: Label("Waiting for you", Tone.WARN, "?", ongoing=True),
    State.STOPPING: Label("Stopping", Tone.WARN, "■", ongoing=True),
    State.QUEUED: Label("Waiting", Tone.QUIET),
    State.INACTIVE: Label("Inactive", Tone.WARN),
    State.COMPLETED: Label("Done", Tone.GOOD, "✓"),
    State.FAILED: Label("Failed", Tone.BAD, "✕"),
    State.STOPPED: Label("Stopped", Tone.QUIET, "■"),
    State.STOP_UNCONFIRMED: Label("Stop unconfirmed", Tone.BAD, "!"),
}
# The pilot's own sentences have the same words: see `core.calls.outcome_sentence`.
CALLS = {
    CallState.PLANNED: Label("Planned", Tone.QUIET),
    CallState.WAITING: Label("Waiting", Tone.WARN, "?", ongoing=True),
    CallState.RUNNING: Label("Running", Tone.BUSY, "▸", ongoing=True),
    CallState.PENDING: Label("Running", Tone.BUSY, "▸", ongoing=True),
    CallState.SUCCEEDED: Label("Done", Tone.GOOD, "✓"),
    CallState.FAILED: Label("Failed", Tone.BAD, "✕"),
    CallState.REJECTED: Label("Refused", Tone.BAD, "✕"),
    CallState.CANCELLED: Label("Cancelled", Tone.WARN, "■"),
    CallState.NOT_EXECUTED: Label("Not started", Tone.QUIET, "–"),
    CallState.UNKNOWN: Label("Not seen to end", Tone.BAD, "!"),
}
VERDICTS = {
    Verdict.ACHIEVED: Label("Achieved", Tone.GOOD, "✓"),
    Verdict.ANSWERED: Label("Answered", Tone.GOOD, "✓"),
    Verdict.UNVERIFIED: STATES[State.COMPLETED],
    Verdict.NOT_ACHIEVED: Label("Not achieved", Tone.BAD, "✕"),
    Verdict.DECLINED: Label("Declined", Tone.WARN, "–"),
}
QUEUE_STATES = {
    QueueState.RUNNING: Label("Running", Tone.BUSY, "▸", ongoing=True),
    QueueState.WAITING: Label("Waiting", Tone.QUIET),
    QueueState.PAUSED: Label("Paused", Tone.WARN, "‖"),
    QueueState.HELD: Label("Held", Tone.WARN, "‖"),
    QueueState.SCHEDULED: Label("Scheduled", Tone.QUIET),
}
QUEUE_WAITS = {
    Wait.PAUSED: QUEUE_STATES[QueueState.PAUSED],
    Wait.HELD: QUEUE_STATES[QueueState.HELD],
}
NOTHING_WAS_DONE = Label("Nothing was done", Tone.BAD, "✕")
UNFINISHED = Label("Unfinished", Tone.QUIET)  # the journal cannot tell whether it still runs
LAST_TASK_FAILED = Label("The last task failed", Tone.BAD, "✕")
NO_LINK = Label("No link", Tone.BAD, "!")
STOP_NOT_ANSWERED = Label("Stop not answered", Tone.BAD, "!")
UNKNOWN = Label("Unknown state", Tone.WARN, "?")  # from a newer pilot


def task_label(task: TaskStatus | TaskResult | TaskRecord) -> Label:
    """The verdict of a task that ran to its end, and the state of any other."""
    if isinstance(task, TaskRecord) and not task.finished:
        return UNFINISHED
    if isinstance(task, TaskStatus) and task.waiting_for in QUEUE_WAITS:
        return QUEUE_WAITS[task.waiting_for]
    if task.state is not State.COMPLETED:
        return STATES[task.state]
    if task.error is ErrorCode.GOAL_NOT_MET and task.message == NOTHING_DONE:
        return NOTHING_WAS_DONE
    return VERDICTS[task.verdict or Verdict.of(task.error)]


def has_failed(task: TaskStatus | TaskResult | TaskRecord) -> bool:
    """It has ended badly, and not by a stop."""
    return task.state is not State.STOP_UNCONFIRMED and task_label(task).tone is Tone.BAD


def pilot_label(state: State, last: TaskRecord | None) -> Label:
    """For the pilot as a whole. `last` is from the journal, so a restart hides no failure."""
    if state not in (State.IDLE, State.COMPLETED, State.FAILED):
        return STATES[state]
    return LAST_TASK_FAILED if last and has_failed(last) else STATES[State.IDLE]


def cause_of(message: str) -> str:
    """A task's message, unless its label says the same."""
    return "" if message == NOTHING_DONE else message


def printable(text: str) -> str:
    """Text that is unable to move the cursor or change the terminal."""
    return _UNPRINTABLE.sub("", text)


def brief(text: str, limit: int = _BRIEF_CHARS) -> str:
    """One printable line."""
    text = " ".join(printable(text).split())
    return text if len(text) <= limit else text[: limit - 3] + "..."


def signature(call: Call) -> str:
    """The whole call. What could not be seen is escaped, since an approval covers it too."""
    try:
        arguments = json.loads(call.arguments_json or "{}").items()
        listed = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments)
    except (ValueError, AttributeError, RecursionError):
        listed = call.arguments_json
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in f"{call.name}({listed})")


def result_words(detail: str) -> str:
    """A result without JSON's punctuation, and without a `success` that the outcome tells."""
    try:
        fields = json.loads(detail, parse_float=lambda text: round(float(text), 3)).items()
    except (ValueError, AttributeError, RecursionError):
        return detail
    parts = (f"{v}" if k == "message" else f"{k} {v}" for k, v in fields if k != "success")
    return ", ".join(parts) or detail


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tokens(usage: Usage) -> str:
    if not usage.prompt_tokens:
        return "tokens not reported"
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    cost = "" if usage.cost_usd is None else f", ${usage.cost_usd:.4f}"
    used = f"{counted(usage.prompt_tokens, 'token')} in{cached}, {usage.completion_tokens:,} out"
    return used + cost
