"""The panel: it draws the chosen pilot's latest status, and so needs none of its past events."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from sensor_msgs.msg import Image

from robonix_pilot.msg import Status, Verdict
from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.body import TaskPane
from robonix_pilot.ui.panel.cards import ApprovalCard, OpenStopsCard, QuestionCard, UnconfirmedCard
from robonix_pilot.ui.panel.commands import Answer, CommandKind, CommandOutcome, CommandSender
from robonix_pilot.ui.panel.header import Banner, ContextMeter, Picker, StopButton
from robonix_pilot.ui.panel.link import VERDICTS, PanelLink
from robonix_pilot.ui.panel.qt import QtCore, QtWidgets
from robonix_pilot.ui.panel.widgets import GAP, NoticeBox, stack
from robonix_pilot.ui.wording import NO_LINK, Label, Tone

TITLE = "Pilot"

_CLOCK_MS = 200
_SETTLED_AFTER = 2  # more searches that agree: the first pilot to be found may not be the only one
_RUNNING = (Status.ACTIVE, Status.WAITING_INPUT, Status.STOPPING)


class Panel(QtWidgets.QWidget):
    """Once it has a pilot, only the operator changes it: STOP must reach the intended robot."""

    def __init__(self, link: PanelLink, pilot: str = "") -> None:
        super().__init__()
        self.pilot = ""
        self._link = link
        self._found: Sequence[str] = ()
        self._agreeing = 0
        self._status: Status | None = None
        self._received = 0.0
        self._silent = self._ended = False
        self._tasks_then: set[str] | None = None
        self._unanswered: set[str] = set()  # the pilots to which a stop is repeated
        self._doubts_stop = False  # the notice says that this pilot did not confirm one
        self._clock = QtCore.QTimer(self)
        self._build()
        self._connect()
        if pilot:
            self.choose(pilot)
        self._draw()

    def choose(self, pilot: str) -> None:
        """Watch the pilot with this full name."""
        if pilot != self.pilot:
            had_one = bool(self.pilot)
            self.pilot, self._status, self._silent = pilot, None, False
            self._link.watch(pilot)
            self.picker.offer(self._found, pilot)
            self.body.pictures.forget()
            if had_one:  # else the line is about a stop that reached nobody, and still holds
                self._notify("")
            self.diagnostics.say("")
            self._draw()

    def _build(self) -> None:
        self.setObjectName("RobonixPilotPanel")
        self.setWindowTitle(TITLE)
        self.picker, self.meter = Picker(), ContextMeter()
        self.banner, self.stop = Banner(), StopButton()
        self.notice, self.diagnostics = NoticeBox(closable=True), NoticeBox()
        self.open_stops, self.unconfirmed = OpenStopsCard(), UnconfirmedCard()
        self.approval, self.question = ApprovalCard(), QuestionCard()
        self.body = TaskPane()
        self.entry, self.send = QtWidgets.QLineEdit(), QtWidgets.QPushButton("Send")
        self.entry.setAccessibleName("Task")
        self.entry.setTextMargins(4, 3, 4, 3)
        layout = stack(
            stack(self.picker, self.meter, across=True),
            stack(self.banner, self.stop, across=True),
            self.open_stops,
            self.unconfirmed,
            self.approval,
            self.question,
            self.notice,
            self.diagnostics,
            self.body,
            stack(self.entry, self.send, across=True),
        )
        layout.setSpacing(GAP)
        layout.setContentsMargins(GAP, GAP, GAP, GAP)
        self.setLayout(layout)
        self.entry.setFocus()

    def _connect(self) -> None:
        # Only bound methods: Qt runs those on the window's thread, whoever emits.
        link = self._link
        link.found.connect(self._on_found)
        link.status.connect(self._on_status)
        link.verdict.connect(self._on_verdict)
        link.silent.connect(self._on_silent)
        link.ended.connect(self._on_ended)
        link.picture.connect(self._on_picture)
        link.diagnostics.connect(self._on_diagnostics)
        link.answered.connect(self._on_answer)
        self._clock.timeout.connect(self._draw)
        self.picker.textActivated.connect(self.choose)
        self.stop.pressed.connect(self._stop)
        self.unconfirmed.clear.clicked.connect(self._clear_stop)
        self.open_stops.withdraw.clicked.connect(self._withdraw_stops)
        self.approval.decided.connect(self._decide)
        self.question.answered.connect(self._answer)
        self.entry.returnPressed.connect(self.send.click)
        self.send.clicked.connect(self._send)

    # From the operator.

    def _stop(self) -> None:
        if self._ended or not self.pilot:  # whoever presses it must not think that it has worked
            cause = "ROS was shut down" if self._ended else "no pilot is chosen"
            self._notify(Answer(CommandKind.STOP, CommandOutcome.FAILED, cause).words(), Tone.BAD)
            return
        self._command(CommandSender.stop)
        self._notify("Stopping: waiting for the robot to confirm…", Tone.WARN)

    def _withdraw_stops(self) -> None:
        while self._unanswered:
            self._link.command(self._unanswered.pop(), CommandSender.withdraw_stop)
        self._draw()

    def _clear_stop(self) -> None:
        self._command(CommandSender.clear_stop)

    def _decide(self, call_id: str, allow: bool, reason: str) -> None:
        self._command(lambda pilot: pilot.decide(call_id, allow, reason))

    def _answer(self, text: str, session_id: str, turn_id: str) -> None:
        self._command(lambda pilot: pilot.run(text, session_id, turn_id))

    def _send(self) -> None:
        if text := self.entry.text().strip():
            self.entry.clear()
            self._command(lambda pilot: pilot.run(text))

    def _command(self, give: Callable[[CommandSender], None]) -> None:
        self._link.command(self.pilot, give)
        self._notify("")

    # From ROS.

    def _on_found(self, pilots: Sequence[str]) -> None:
        self._agreeing = self._agreeing + 1 if pilots == self._found else 0
        self._found = pilots
        nearest = f"{self._link.namespace}/pilot"
        alone = len(pilots) == 1 and self._agreeing >= _SETTLED_AFTER
        if not self.pilot and (nearest in pilots or alone):
            self.choose(nearest if nearest in pilots else pilots[0])
        self.picker.offer(pilots, self.pilot)
        if not self.pilot:
            self._draw()

    def _on_status(self, pilot: str, status: Status) -> None:
        if pilot != self.pilot:
            return
        has_new_task = self._tasks_then is not None and _keys(status) - self._tasks_then
        # The card of unconfirmed calls takes over, since it goes when they are seen to end.
        if has_new_task or (self._doubts_stop and status.unconfirmed):
            self._notify("")
        self._status, self._received, self._silent = status, time.monotonic(), False
        self._draw()

    def _on_verdict(self, pilot: str, verdict: Verdict) -> None:
        if pilot == self.pilot:
            known = [*self.body.verdicts.items(), (wording.key(verdict), verdict.verdict)]
            self.body.verdicts = dict(known[-VERDICTS:])
            self._draw()

    def _on_silent(self, pilot: str) -> None:
        if pilot == self.pilot:
            self._silent = True
            self.diagnostics.say("")
            self._draw()

    def _on_ended(self) -> None:
        self._ended = True
        self.picker.setEnabled(False)
        self._notify("")
        self._on_silent(self.pilot)

    def _on_picture(self, pilot: str, image: Image) -> None:
        if pilot == self.pilot:
            self.body.pictures.add(image)

    def _on_diagnostics(self, pilot: str, lines: Sequence[str]) -> None:
        if pilot == self.pilot:
            self.diagnostics.say("\n".join(lines), Tone.WARN)

    def _on_answer(self, pilot: str, answer: Answer) -> None:
        here, done = pilot == self.pilot, answer.outcome is CommandOutcome.DONE
        if here and answer.text and not self.entry.text():
            self.entry.setText(answer.text)
        if answer.kind is CommandKind.STOP:
            self._unanswered.discard(pilot)
            if answer.outcome in (CommandOutcome.UNSENT, CommandOutcome.UNANSWERED):
                self._unanswered.add(pilot)
            self._draw()
        if here and done and answer.kind is CommandKind.DECISION:
            return  # the status shows it
        words = answer.words() if here else f"{pilot}: {answer.words()}"
        doubts_stop = here and (answer.kind, answer.outcome) == (
            CommandKind.STOP,
            CommandOutcome.FAILED,
        )
        if doubts_stop and self._status and self._status.unconfirmed:
            words = ""
        self._notify(words, Tone.GOOD if done else Tone.BAD, doubts_stop=doubts_stop)

    def _notify(self, words: str, tone: Tone = Tone.QUIET, *, doubts_stop: bool = False) -> None:
        """A success, or a pilot's doubt about a stop, is cleared when the pilot gets a new task."""
        self.notice.say(words, tone)
        self._doubts_stop = doubts_stop
        passes = tone is Tone.GOOD or doubts_stop
        self._tasks_then = _keys(self._status or Status()) if passes else None

    def _draw(self) -> None:
        last = self._status or Status()
        live = self._status is not None and not self._silent
        self.banner.say(*self._headline())
        self.meter.measure(last.context_tokens, last.context_window_tokens)
        for card in (self.unconfirmed, self.approval, self.question):
            card.follow(last if live else Status())
        # The pilot's clock may differ from ours, and stands still when the pilot is gone.
        age = time.monotonic() - self._received if live else 0.0
        self.body.follow(last, wording.seconds(last.stamp) + age, live=live)
        self.stop.aim(bool(self.pilot) and not self._ended)  # a silent pilot may hear it
        self.open_stops.follow(self._unanswered)
        self.send.setEnabled(live and self.pilot not in self._unanswered)  # the stop would end it
        running = [task for task in last.tasks if live and task.state in _RUNNING]
        busy = any(task.session_id == "default" for task in running)
        self.entry.setPlaceholderText("Add to the running task…" if busy else "Give a task…")
        if running:
            self._clock.start(_CLOCK_MS)
        else:
            self._clock.stop()

    def _headline(self) -> tuple[Label, str]:
        if self._ended:
            return Label("ROS was shut down", Tone.BAD), "Start the panel again"
        if not self.pilot:
            if len(self._found) == 1:
                return Label("Not connected", Tone.QUIET), "Looking for other pilots"
            if self._found:
                return Label("Choose a pilot", Tone.WARN), "Several are running"
            return Label("No pilot", Tone.QUIET), "Start one, or check ROS_DOMAIN_ID"
        if (status := self._status) is None:
            return Label("Not connected", Tone.QUIET), f"Waiting for {self.pilot}"
        if self._silent:
            since = time.localtime(time.time() - (time.monotonic() - self._received))
            line = f"Silent since {time.strftime('%H:%M:%S', since)}"
            if status.state in (*_RUNNING, Status.STOP_UNCONFIRMED):
                line += ". The robot may still be moving"
            return NO_LINK, line
        stated = self.body.verdicts.get(wording.key(status))
        return wording.label_of(status, stated), wording.activity(status)


def _keys(status: Status) -> set[str]:
    return {wording.key(task) for task in status.tasks}
