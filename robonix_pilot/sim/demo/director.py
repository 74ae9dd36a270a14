"""Plays scenes: gives the pilot its tasks, shows what happens, and acts as the operator."""

from __future__ import annotations

import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator

from robonix_pilot.client import PilotError
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.events import CallChanged, Event, Finished, StatusChanged
from robonix_pilot.core.tasks import Wait
from robonix_pilot.sim.demo.tour import Scene
from robonix_pilot.sim.stage.processes import Stage
from robonix_pilot.ui.terminal.output import EventPrinter

_CHECK_EVERY_S = 0.1
_LAST_EVENTS_S = 15.0
_INTERJECT_AFTER_S = 2.5  # at speed 1, the robot is then on its way down the hall


class Director:
    def __init__(
        self,
        stage: Stage,
        printer: EventPrinter,
        *,
        speed: float,
        approves: bool,
        is_stop: Callable[[str], bool],
    ) -> None:
        self._stage, self._pilot, self._printer = stage, stage.pilot, printer
        self._speed, self._approves, self._is_stop = speed, approves, is_stop
        self._open: set[str] = set()  # tasks that have not finished
        self._succeeded = True
        self._events: queue.SimpleQueue[Event | PilotError] = queue.SimpleQueue()
        threading.Thread(target=self._watch, args=[self._pilot.events()], daemon=True).start()

    def play(self, scene: Scene) -> bool:
        """True if every task of the scene succeeded."""
        self._succeeded = True
        self._say(scene.instruction)
        interjection, due = scene.interjection, None
        while self._open:
            if interjection and due is not None and time.monotonic() >= due:
                self._say(interjection)
                interjection = ""
            if event := self._show_next():
                self._reply(event)
                if due is None and _shows_a_start(event):
                    due = time.monotonic() + _INTERJECT_AFTER_S / self._speed
        return self._succeeded

    def stop(self) -> None:
        """Stop the robot, and show how its tasks end."""
        self._printer.line("stop", "stopping the robot", "bold yellow")
        confirmed = self._pilot.stop().confirmed
        deadline = time.monotonic() + _LAST_EVENTS_S
        while self._open and time.monotonic() < deadline:
            self._show_next()
        if confirmed:
            self._printer.line("stop", "confirmed", "bold green")
        else:
            self._succeeded = False
            self._printer.line("FAILED", "the stop was not confirmed", "bold red")

    def _say(self, text: str) -> None:
        if self._is_stop(text):  # as a task it would stop the robot too, but show no events
            self._printer.line("you", text, "bold cyan", "bold")
            self.stop()
        else:
            self._open.add(next(self._pilot.submit(text)).task_id)

    def _watch(self, events: Iterator[Event]) -> None:
        try:
            for event in events:
                self._events.put(event)
        except PilotError as error:
            self._events.put(error)

    def _show_next(self) -> Event | None:
        """None after a short silence, in which a process that has died is noticed."""
        try:
            event = self._events.get(timeout=_CHECK_EVERY_S)
        except queue.Empty:
            self._stage.check()
            return None
        if isinstance(event, PilotError):
            raise event
        if isinstance(event.body, Finished):
            self._open.discard(event.task_id)
            self._succeeded &= event.body.result.succeeded
            if event.turn_id != event.task_id:  # it steered a turn, whose end is shown already
                return event
        self._printer.show(event.body)
        return event

    def _reply(self, event: Event) -> None:
        match event.body:
            case StatusChanged(waiting_for=Wait.APPROVAL, call=record) if record:
                self._pilot.approve(record.call.call_id, allow=self._allows())
            case StatusChanged(waiting_for=Wait.ANSWER):
                if answer := self._ask("Your answer: "):
                    self._say(answer)
                else:
                    self._printer.line("note", "nobody answered, so the task is stopped")
                    self._pilot.stop()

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


def _shows_a_start(event: Event) -> bool:
    started = (CallState.RUNNING, CallState.PENDING)
    return isinstance(event.body, CallChanged) and event.body.record.state in started
