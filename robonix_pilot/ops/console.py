"""Shows a task on a terminal as it happens: in colour there, and as plain lines when piped."""

from __future__ import annotations

import io
import json
import re
import sys
import time
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

_GUTTER = 10
_PROGRESS_EVERY_S = 2.0
_DETAIL_CHARS = 300
# Control codes, halves of surrogate pairs, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")
_OUTCOMES = {
    "SUCCEEDED": ("ok", "green"),
    "FAILED": ("failed", "red"),
    "REJECTED": ("rejected", "red"),
    "CANCELLED": ("cancelled", "yellow"),
    "NOT_EXECUTED": ("skipped", "yellow"),
    "UNKNOWN": ("unknown", "bold red"),
}


def printable(text: str) -> str:
    """Text from a model or a robot, unable to move the cursor or change the terminal."""
    return _UNPRINTABLE.sub("", text)


def make_console(stderr: bool = False) -> Console:
    """A console that reads no markup in what it prints, and never wraps."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def signature(name: str, arguments_json: str) -> str:
    try:
        arguments = json.loads(arguments_json or "{}").items()
        listed = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments)
    except (ValueError, AttributeError, RecursionError):
        listed = arguments_json
    return f"{name}({listed})"


class EventPrinter:
    """Prints `Event` messages. `line`, `stream` and `busy` serve other sources of events."""

    def __init__(self, console: Console | None = None, *, spinner: bool = True) -> None:
        self.console = console or make_console()
        live = spinner and self.console.is_terminal
        self._spinner = self.console.status("", spinner="line") if live else None
        self._streaming = False
        self._round: tuple[str, int] | None = None
        self._reply = ""
        self._running: dict[str, str] = {}  # the latest progress, by call id
        self._progress_at = 0.0

    def show(self, event: Any) -> None:
        if event.kind == event.ACCEPTED:
            self.line("you", event.text, "bold cyan", "bold")
        elif event.kind == event.TEXT_CHUNK:
            self._chunk(event)
        elif event.kind == event.FINAL_TEXT and event.text.strip() != self._reply.strip():
            self.line("pilot", event.text, "bold magenta")
        elif event.kind == event.PLAN:
            self._plan(event.calls)
        elif event.kind == event.CALL_STATE:
            self._call(event.calls[0])
        elif event.kind == event.STATUS:
            self._status(event)
        elif event.kind == event.FINISHED:
            self._finished(event)

    def line(self, label: str, text: str, label_style: str = "dim", style: str = "") -> None:
        self._end_stream()
        self.console.print(_label(label, label_style) + Text(_indented(text.strip()), style))

    def stream(self, text: str) -> None:
        """Add to the pilot's words, which run on until something else is printed."""
        if not self._streaming:
            if not (text := text.lstrip()):
                return
            self.close()
            self._streaming = True
            self.console.print(_label("pilot", "bold magenta"), end="")
        self.console.print(Text(_indented(text)), end="")

    def busy(self, text: str) -> None:
        """Say, on a terminal only, what is being waited for."""
        if self._spinner and not self._streaming:
            self._spinner.update(Text(_brief(text), "dim"))
            self._spinner.start()

    def close(self) -> None:
        """Leave the terminal on a fresh line, with its cursor. Printing may go on afterwards."""
        self._end_stream()
        if self._spinner:
            self._spinner.stop()

    def _end_stream(self) -> None:
        if self._streaming:
            self._streaming = False
            self.console.print()

    def _chunk(self, event: Any) -> None:
        if (event.task_id, event.round) != self._round:
            self._end_stream()
            self._round, self._reply = (event.task_id, event.round), ""
        self._reply += event.text
        self.stream(event.text)

    def _plan(self, calls: Sequence[Any]) -> None:
        for number, call in enumerate(calls, 1):
            step = f"{number}. {_brief(signature(call.name, call.arguments_json))}"
            self.line("plan" if number == 1 else "", step, "bold blue")

    def _call(self, call: Any) -> None:
        name = _brief(signature(call.name, call.arguments_json))
        if outcome := next(
            (o for n, o in _OUTCOMES.items() if call.state == getattr(call, n)), None
        ):
            self._running.pop(call.call_id, None)
            self.line(outcome[0], f"{call.name}: {_words(call.detail)}{_took(call)}", outcome[1])
        elif call.state in (call.RUNNING, call.PENDING):
            if call.call_id not in self._running:
                early = " while the model is still writing" if call.started_early else ""
                self.line("start", name + early, "blue")
                self._progress_at = time.monotonic()
            elif call.detail != self._running[call.call_id] and not self._spinner:
                self._progress(f"{call.name}: {_words(call.detail)}")
            self._running[call.call_id] = call.detail
            self.busy(f"{name} {_words(call.detail)}")

    def _progress(self, text: str) -> None:
        if not self._streaming and time.monotonic() - self._progress_at >= _PROGRESS_EVERY_S:
            self._progress_at = time.monotonic()
            self.line("", text, style="dim")

    def _status(self, event: Any) -> None:
        from robonix_pilot.msg import Status  # the rest of this module works without ROS

        if event.state >= Status.COMPLETED:
            return  # FINISHED follows
        if event.waiting_for == Status.WAIT_APPROVAL and event.calls:
            # Never shortened: an approval covers exactly these arguments.
            call = event.calls[0]
            asked = f"{signature(call.name, call.arguments_json)} waits for an operator"
            self.line("approval", f"{asked} (call {call.call_id})", "bold yellow")
        elif event.waiting_for == Status.WAIT_ANSWER:
            self.line("question", event.text, "bold yellow")
        elif event.state == Status.STOPPING:
            self.line("stopping", "waiting for every call to end", "yellow")
        elif event.text:
            self.line("note", event.text, style="dim")
        if event.state == Status.WAITING_INPUT:
            self.close()
        elif event.waiting_for != Status.WAIT_NONE:
            self._end_stream()
            self.busy("thinking" if event.waiting_for == Status.WAIT_MODEL else "working")

    def _finished(self, event: Any) -> None:
        result = event.result
        self.close()
        if event.turn_id and event.turn_id != event.task_id:
            return  # a task that steered shares the outcome of the turn that it joined
        self._reply = ""
        if result.error_code == result.NONE:
            count = len(result.calls)
            self.line("done", f"completed with {count} call{'s' * (count != 1)}", "bold green")
        elif result.error_code in (result.ABORTED, result.REPLACED):
            self.line("stopped", result.message, "bold yellow")
        else:
            self.line("FAILED", result.message, "bold red")


def _label(label: str, style: str) -> Text:
    return Text.assemble((label.rjust(_GUTTER - 1), style), "  ")


def _indented(text: str) -> str:
    """So that no text can pass for a line of ours."""
    return printable(text).replace("\n", "\n" + " " * (_GUTTER + 1))


def _brief(text: str) -> str:
    text = " ".join(printable(text).split())
    return text if len(text) <= _DETAIL_CHARS else text[:_DETAIL_CHARS] + "..."


def _words(detail: str) -> str:
    """A result without JSON's punctuation, and without a `success` that the label shows."""
    try:
        fields = json.loads(detail, parse_float=lambda text: round(float(text), 3)).items()
    except (ValueError, AttributeError, RecursionError):
        return _brief(detail)
    parts = (f"{v}" if k == "message" else f"{k} {v}" for k, v in fields if k != "success")
    return _brief(", ".join(parts) or detail)


def _took(call: Any) -> str:
    start, end = (stamp.sec + stamp.nanosec / 1e9 for stamp in (call.started, call.finished))
    return f" ({end - start:.1f} s)" if start and end - start >= 0.1 else ""
