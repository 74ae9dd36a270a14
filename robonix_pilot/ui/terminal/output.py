"""Shows a task on a terminal as it happens: in colour there, and as plain lines when piped."""

from __future__ import annotations

import io
import os
import re
import sys
import time
from collections.abc import Sequence
from typing import IO, Any, Protocol

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.tasks import State, TaskResult, Wait
from robonix_pilot.ui.wording import (
    CALLS,
    QUEUE_WAITS,
    STATES,
    Tone,
    brief,
    cause_of,
    counted,
    printable,
    result_words,
    signature,
    task_label,
    tokens,
)

_GUTTER = 13
_LIVE_CHARS = 70
_PROGRESS_EVERY_S = 2.0
STYLES = {
    Tone.QUIET: "dim",
    Tone.BUSY: "blue",
    Tone.WARN: "yellow",
    Tone.GOOD: "green",
    Tone.BAD: "red",
    Tone.PERSON: "bold cyan",
    Tone.MODEL: "magenta",
}


class Activity(Protocol):
    """A line that says what is being waited for, and leaves no trace."""

    def update(self, status: Text, /) -> None: ...

    def start(self) -> None: ...

    def stop(self) -> None: ...


class _Console(Console):
    """A reader that goes away must not end a command that may yet have to stop the robot."""

    def print(self, *objects: Any, **options: Any) -> None:
        try:
            super().print(*objects, **options)
        except OSError:
            self.on_broken_pipe()

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def make_console(stderr: bool = False, file: IO[str] | None = None) -> Console:
    """A console that reads no markup in what it prints, and never wraps."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    return _Console(
        file=file, stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


class EventPrinter:
    """Prints the events of one turn at a time, for the demo, `ask` and `chat`."""

    def __init__(self, console: Console | None = None, activity: Activity | None = None) -> None:
        self.console = console or make_console()
        if activity is None and self.console.is_terminal:
            activity = self.console.status("", spinner="line")
        self._activity = activity
        self._round: int | None = None
        self._reply = ""  # the planner's words, until it is known that they are no false claim
        self._running: dict[str, str] = {}  # the latest progress, by call id
        self._progress_at = 0.0

    def show(self, body: events.Body) -> None:
        match body:
            case events.Accepted(text, _, admission):
                self.line("you", text, "bold cyan", "bold")
                if admission is events.Admission.QUEUED:
                    self.line("note", "queued behind the running task", style="dim")
            case events.TextChunk(number, text):
                self._chunk(number, text)
            case events.FinalText(text):
                self._reply = text
                self._print_reply()
            case events.Planned(_, records):
                self._print_reply()
                self._plan(records)
            case events.CallChanged(record):
                self._call(record)
            case events.Notice(text):
                self.line("note", text, style="dim")
            case events.StatusChanged():
                self._status(body)
            case events.Finished(result):
                self._finished(result)

    def line(self, label: str, text: str, label_style: str = "dim", style: str = "") -> None:
        start = Text.assemble((label.rjust(_GUTTER - 2), label_style), "  ")
        # A line without a label may hold a command to copy.
        self.console.print(start + Text(self._flow(text.strip(), wrap=bool(label)), style))

    def busy(self, text: str) -> None:
        """Say, on a terminal only, what is being waited for."""
        if self._activity:
            self._activity.update(Text(brief(text), "dim"))
            self._activity.start()

    def close(self) -> None:
        """Leave the terminal on a fresh line, with its cursor. Printing may go on afterwards."""
        if self._activity:
            self._activity.stop()

    def _chunk(self, number: int, text: str) -> None:
        """A terminal shows the latest words as they are written, and takes them away again."""
        self._reply = self._reply + text if number == self._round else text
        self._round = number
        self.busy(self._reply[-_LIVE_CHARS:])

    def _print_reply(self) -> None:
        reply, self._reply = self._reply, ""
        if reply.strip():
            self.line("pilot", reply, "bold magenta")

    def _flow(self, text: str, *, wrap: bool = True) -> str:
        """Keep text out of the gutter, so that it cannot pass for a line of ours."""
        width = self.console.width if wrap and self.console.is_terminal else sys.maxsize
        flowed, column = [], _GUTTER
        for piece in re.findall(r"\s|\S+", printable(text).replace("\t", " ")):
            size = cell_len(piece)
            if piece == "\n" or (column > _GUTTER and column + size > width):
                flowed.append("\n" + " " * _GUTTER)
                column = _GUTTER
            if piece != "\n":
                flowed.append(piece)
                column += size
        return "".join(flowed)

    def _plan(self, records: Sequence[CallRecord]) -> None:
        for number, record in enumerate(records, 1):
            step = f"{number}. {brief(signature(record.call))}"
            self.line("plan" if number == 1 else "", step, "bold blue")

    def _call(self, record: CallRecord) -> None:
        call, words = record.call, brief(result_words(record.detail))
        if record.state.final:
            self._running.pop(call.call_id, None)
            label = CALLS[record.state]
            text = f"{call.name}: {words}{_took(record)}"
            self.line(label.words.lower(), text, STYLES[label.tone])
        elif record.state in (CallState.RUNNING, CallState.PENDING):
            name = brief(signature(call))
            if call.call_id not in self._running:
                early = " while the model is still writing" if record.started_early else ""
                self.line("start", name + early, "blue")
                self._progress_at = time.monotonic()
            elif words != self._running[call.call_id] and not self._activity:
                self._progress(f"{call.name}: {words}")
            self._running[call.call_id] = words
            self.busy(f"{name} {words}")

    def _progress(self, text: str) -> None:
        if time.monotonic() - self._progress_at >= _PROGRESS_EVERY_S:
            self._progress_at = time.monotonic()
            self.line("", text, style="dim")

    def _status(self, status: events.StatusChanged) -> None:
        if status.waiting_for is Wait.BACKGROUND:
            self._print_reply()
        if status.waiting_for is Wait.APPROVAL and status.call:
            call = status.call.call  # never shortened: an approval covers exactly these arguments
            asked = f"{signature(call)} waits for an operator (call {call.call_id})"
            self.line("approval", asked, "bold yellow")
        elif status.waiting_for is Wait.ANSWER:
            self.line("question", status.message, "bold yellow")
        elif status.state is State.STOPPING:
            if self._running:
                self.line("stopping", "waiting for every call to end", "yellow")
        elif status.state is State.QUEUED:
            label = QUEUE_WAITS.get(status.waiting_for, STATES[State.QUEUED])
            self.line(label.words.lower(), status.message, STYLES[label.tone])
            self.busy(label.words.lower())
            return
        elif status.message:
            self.line("note", status.message, style="dim")
        if status.state is State.WAITING_INPUT:
            self.close()
        elif status.waiting_for is not Wait.NONE:
            self.busy("thinking" if status.waiting_for is Wait.MODEL else "working")

    def _finished(self, result: TaskResult) -> None:
        self.close()
        self._round, self._reply = None, ""
        label, facts = task_label(result), [cause_of(result.message)]
        if result.succeeded:
            facts = [result.message or counted(len(result.calls), "call")]
            facts += [tokens(result.usage)] if result.usage.tokens else []
        elif result.state is State.STOP_UNCONFIRMED:
            facts.insert(0, "the robot may still be moving")
        text = f"{label.words}: {'; '.join(facts)}".removesuffix(": ")
        style = f"bold {STYLES[label.tone]}"
        self.line(
            "DANGER" if result.state is State.STOP_UNCONFIRMED else "task", text, style, style
        )


def _took(record: CallRecord) -> str:
    seconds = record.finished - record.started
    return f" ({seconds:.1f} s)" if record.started and seconds >= 0.1 else ""
