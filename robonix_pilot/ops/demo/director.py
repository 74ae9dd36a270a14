"""Plays scenes: speaks to the pilot on `~/text`, shows what happens, and acts as the operator."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import Any

from robonix_pilot.msg import Call, Event, Status
from robonix_pilot.ops.console import EventPrinter
from robonix_pilot.ops.demo.tour import Scene
from robonix_pilot.ops.stage.remote import RemotePilot
from robonix_pilot.ops.stage.remote_events import body_of

_ACCEPTED_WITHIN_S = 15.0
_SILENCE_S = 900.0  # longer than any of the pilot's own deadlines
_INTERJECT_AFTER_S = 2.5  # at speed 1, the robot is then on its way down the hall


class Director:
    def __init__(
        self,
        pilot: RemotePilot,
        printer: EventPrinter,
        *,
        speed: float,
        approves: bool,
        is_stop: Callable[[str], bool],
    ) -> None:
        self._pilot, self._printer = pilot, printer
        self._speed, self._approves, self._is_stop = speed, approves, is_stop
        self._open: set[str] = set()  # tasks that have not finished
        self._unheard = 0  # things said, that the pilot has yet to take
        self._succeeded = True

    def play(self, scene: Scene) -> bool:
        """True if every task of the scene succeeded."""
        self._succeeded = True
        self._say(scene.instruction)
        interjection, due = scene.interjection, None
        while self._open or self._unheard:
            if interjection and due is not None and time.monotonic() >= due:
                self._say(interjection)
                interjection = ""
            if interjection and due is not None:
                event = self._pilot.next_event(due - time.monotonic())
            elif (event := self._next_event()) is None:
                return False
            if event is not None:
                self._take(event)
                if due is None and _shows_a_start(event):
                    due = time.monotonic() + _INTERJECT_AFTER_S / self._speed
        return self._succeeded

    def stop(self) -> None:
        """Stop the robot, and show how its tasks end."""
        self._printer.line("stop", "stopping the robot", "bold yellow")
        confirmed = self._pilot.stop()
        while self._open and (event := self._pilot.next_event(_ACCEPTED_WITHIN_S)):
            self._track(event)
        if confirmed:
            self._printer.line("stop", "confirmed", "bold green")
        else:
            self._succeeded = False
            self._printer.line("FAILED", "the stop was not confirmed", "bold red")

    def _say(self, text: str) -> None:
        if self._is_stop(text):  # on `~/text` it would stop the robot too, but start no task
            self._printer.line("you", text, "bold cyan", "bold")
            self.stop()
            return
        self._unheard += 1
        self._pilot.say(text)

    def _next_event(self) -> Any | None:
        event = self._pilot.next_event(_SILENCE_S if self._open else _ACCEPTED_WITHIN_S)
        if event is None:
            cause = "has gone silent" if self._open else "started no task"
            self._printer.line("FAILED", f"the pilot {cause}", "bold red")
        return event

    def _take(self, event: Any) -> None:
        self._track(event)
        if event.kind != Event.STATUS:
            return
        if event.waiting_for == Status.WAIT_APPROVAL:
            self._pilot.approve(event.calls[0].call_id, self._allows())
        elif event.waiting_for == Status.WAIT_ANSWER:
            if answer := self._ask("Your answer: "):
                self._say(answer)
            else:
                self._printer.line("note", "nobody answered, so the task is stopped")
                self._pilot.stop()

    def _track(self, event: Any) -> None:
        if body := body_of(event):
            self._printer.show(body)
        if event.task_id not in self._open:
            self._unheard = max(0, self._unheard - 1)
            self._open.add(event.task_id)
        if event.kind == Event.FINISHED:
            self._open.discard(event.task_id)
            self._succeeded &= event.result.error_code == event.result.NONE

    def _allows(self) -> bool:
        if not self._approves:
            return self._ask("Allow it? [y/N] ").lower() in ("y", "yes")
        self._printer.line("operator", "allows it (the tour answers for you)", "bold cyan")
        return True

    def _ask(self, prompt: str) -> str:
        if not (sys.stdin and sys.stdin.isatty() and self._printer.console.is_terminal):
            return ""
        try:
            return input(prompt).strip()
        except EOFError:
            return ""


def _shows_a_start(event: Any) -> bool:
    return event.kind == Event.CALL_STATE and event.calls[0].state in (Call.RUNNING, Call.PENDING)
