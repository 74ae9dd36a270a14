"""The pilot's ROS messages as the panel's rows and lines."""

from __future__ import annotations

import html
import json
import time
import unicodedata
from dataclasses import dataclass, replace

from builtin_interfaces.msg import Time

from robonix_pilot.core import status as core_status
from robonix_pilot.core import tasks
from robonix_pilot.msg import Call, Status, TaskResult, TaskStatus, Verdict
from robonix_pilot.ui.wording import CALLS, UNKNOWN, Label, Tone, cause_of, task_label


@dataclass(frozen=True)
class Row:
    """A step or a task in a list."""

    key: str
    label: Label
    title: str
    aside: str
    detail: str
    time: str


# The constants of the ROS messages have the names of the core's enums.
_STATES = {getattr(Status, state.name): state for state in tasks.State}
_ERRORS = {getattr(TaskResult, error.name): error for error in tasks.ErrorCode}
_VERDICTS = {getattr(Verdict, verdict.name): verdict for verdict in tasks.Verdict}
_CALLS = {getattr(Call, state.name): label for state, label in CALLS.items()}
_QUEUE_WAITS = {Status.WAIT_PAUSED: tasks.Wait.PAUSED, Status.WAIT_HELD: tasks.Wait.HELD}
_WAITS = {
    Status.WAIT_MODEL: "The model is thinking",
    Status.WAIT_APPROVAL: "A step needs your approval",
    Status.WAIT_ANSWER: "The robot has a question",
}


def label_of(task: Status | TaskStatus, verdict: int | None = None) -> Label:
    """`verdict` is the task's, once that has arrived on its own topic."""
    if task.state not in _STATES:
        return UNKNOWN
    known = core_status.TaskStatus(
        state=_STATES[task.state],
        error=_ERRORS.get(task.error_code, tasks.ErrorCode.INTERNAL),
        waiting_for=_QUEUE_WAITS.get(getattr(task, "waiting_for", None), tasks.Wait.NONE),
        message=task.message,
        verdict=_VERDICTS.get(verdict),
    )
    return task_label(known)


def activity(status: Status) -> str:
    """The line under the state."""
    if status.state == Status.STOP_UNCONFIRMED:
        return "The robot may still be moving"
    if status.state == Status.INACTIVE:
        return "The pilot refuses tasks until it is activated"
    if status.state == Status.IDLE:
        return "Give the robot a task"
    if status.state == Status.STOPPED and status.error_code == TaskResult.STOP_UNCONFIRMED:
        return "The stop has since been confirmed or cleared"
    if status.state == Status.WAITING_INPUT:
        return _WAITS.get(status.waiting_for, "")
    name, _, arguments = status.step.partition(" ")
    step = f"{name}  {brief(arguments)}".strip()
    return step or cause_of(status.message) or _WAITS.get(status.waiting_for) or str(status.text)


def step_row(call: Call, now: float) -> Row:
    return Row(
        call.call_id,
        _CALLS.get(call.state, UNKNOWN),
        call.name,
        brief(call.arguments_json),
        _outcome(call.detail),
        elapsed(call, now),
    )


def task_row(task: TaskStatus, now: float, stated: int | None = None) -> Row:
    outcome = cause_of(task.message) or task.reply
    details = [clock(task.started), session(task.session_id), outcome]
    return Row(
        key(task),
        label_of(task, stated),
        task.text or "(no text)",
        "",
        " · ".join(filter(None, details)),
        elapsed(task, now),
    )


def key(task: Status | TaskStatus | Verdict) -> str:
    """A task's id is unique only in its session."""
    return f"{task.session_id}\n{task.task_id}"


def last_seen(row: Row) -> Row:
    """Of a pilot that has gone, nobody knows what still runs."""
    if not row.label.ongoing:
        return row
    return replace(row, label=Label(f"Was {row.label.words.lower()}", Tone.QUIET, "?"))


def session(session_id: str) -> str:
    return "" if session_id == "default" else f"session {shorten(session_id, 16)}"


def brief(text: str) -> str:
    """A JSON object without its punctuation; any other text as it is."""
    try:
        return ", ".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in json.loads(text).items()
        )
    except (ValueError, AttributeError, RecursionError):
        return text


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def clock(stamp: Time) -> str:
    return time.strftime("%H:%M:%S", time.localtime(stamp.sec))


def elapsed(work: Call | TaskStatus, now: float) -> str:
    if not (started := seconds(work.started)):
        return ""
    span = max(0.0, (seconds(work.finished) or now) - started)
    if span < 0.1:
        return f"{span * 1000:.0f} ms"
    return f"{span:.1f} s" if span < 60 else f"{span // 60:.0f} min {int(span % 60):02} s"


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def plain(text: str) -> str:
    """Without control codes, and without the marks that would reorder the text around them."""
    return "".join(
        "\ufffd" if _disturbs(char) else char for char in text.replace("\r", "").expandtabs(4)
    )


def one_line(text: str) -> str:
    return plain(" ".join(shorten(text, 400).split()))


def exact(arguments_json: str) -> str:
    """The same JSON, with each character that would not show written as its escape."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else json.dumps(char)[1:-1]
        for char in arguments_json
    )


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so make it markup that holds only the text."""
    escaped = html.escape(plain(shorten(text, 2000)))
    return f'<p style="white-space: pre-wrap">{escaped}</p>' if text else ""


def _outcome(detail: str) -> str:
    """A call's progress or result, without what its state already tells."""
    try:
        fields = json.loads(detail, parse_float=lambda digits: float(f"{float(digits):.7g}"))
    except (ValueError, RecursionError):
        return detail
    if not isinstance(fields, dict):
        return detail
    if fields.get("success") is True:
        del fields["success"]
    return str(fields["message"]) if list(fields) == ["message"] else brief(json.dumps(fields))


def _disturbs(char: str) -> bool:
    reorders = "\u202a" <= char <= "\u202e" or "\u2066" <= char <= "\u2069"
    return reorders or (char != "\n" and unicodedata.category(char) in ("Cc", "Cs"))
