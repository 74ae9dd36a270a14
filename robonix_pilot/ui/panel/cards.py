"""What only an operator can settle: an approval, a question, and a stop that is in doubt."""

from __future__ import annotations

from collections.abc import Collection

from robonix_pilot.msg import Status
from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.qt import QtCore, QtGui, QtWidgets, Signal
from robonix_pilot.ui.panel.widgets import Caption, Paragraph, Tinted, coloured, font, stack
from robonix_pilot.ui.wording import Tone

ARMING_MS = 600  # so that a click meant for one call cannot land on the next


class _Card(Tinted):
    """Shown while it has a subject. Its buttons work only once the subject could be read."""

    def __init__(self, tone: Tone, *buttons: QtWidgets.QPushButton) -> None:
        super().__init__(tone)
        self.title = Paragraph(4)
        self.title.setFont(font(self.font(), 1.1, bold=True))
        self.subject = ""
        self._buttons = buttons
        self._arming = QtCore.QTimer(self)
        self._arming.setSingleShot(True)
        self._arming.timeout.connect(self._arm)
        self.hide()

    def _lay_out(self, *parts: QtWidgets.QWidget | QtWidgets.QLayout) -> None:
        layout = self.layout()
        assert isinstance(layout, QtWidgets.QBoxLayout)
        layout.addLayout(stack(self.title, *parts))

    def _turn_to(self, subject: str) -> bool:
        """True if the subject is new."""
        self.setVisible(bool(subject))
        if subject == self.subject:
            return False
        self.subject = subject
        self._disarm()
        if subject:
            QtWidgets.QApplication.alert(self.window())
        return True

    def _disarm(self) -> None:
        for button in self._buttons:
            button.setEnabled(False)
        self._arming.start(ARMING_MS)

    def _arm(self) -> None:
        for button in self._buttons:
            button.setEnabled(True)


class ApprovalCard(_Card):
    decided = Signal(str, bool, str)  # call id, allow, reason

    def __init__(self) -> None:
        approve = coloured(QtWidgets.QPushButton("Approve"), Tone.GOOD)
        refuse = coloured(QtWidgets.QPushButton("Refuse"), Tone.QUIET)
        super().__init__(Tone.WARN, approve, refuse)
        self.approve, self.refuse = approve, refuse
        self.origin = Caption()
        self.arguments = Paragraph(8)
        self.arguments.setFont(_monospace())
        self.reason = QtWidgets.QLineEdit()
        self.reason.setPlaceholderText("Reason, if refused")
        buttons = stack(self.reason, self.refuse, self.approve, across=True)
        self._lay_out(self.arguments, self.origin, buttons)
        self.approve.clicked.connect(self._allow)
        self.refuse.clicked.connect(self._refuse)

    def follow(self, status: Status) -> None:
        call = status.waiting_call
        if self._turn_to(call.call_id if status.waiting_for == Status.WAIT_APPROVAL else ""):
            self.title.show_text(f"Allow {call.name}?")
            self.arguments.show_text(wording.exact(call.arguments_json))
            origin = [call.contract_id, wording.session(status.session_id), f"for: {status.text}"]
            self.origin.setText(wording.one_line(" · ".join(filter(None, origin))))
            self.origin.setToolTip(wording.tooltip("\n".join(filter(None, origin))))
            self.reason.clear()

    def _allow(self) -> None:
        self._disarm()
        self.decided.emit(self.subject, True, "")

    def _refuse(self) -> None:
        self._disarm()
        self.decided.emit(self.subject, False, self.reason.text().strip())


class QuestionCard(_Card):
    answered = Signal(str, str, str)  # text, session id, turn id

    def __init__(self) -> None:
        send = coloured(QtWidgets.QPushButton("Answer"), Tone.BUSY)
        super().__init__(Tone.WARN, send)
        self.send = send
        self.answer = QtWidgets.QLineEdit()
        self.answer.setPlaceholderText("Your answer")
        self._asker = ("", "")
        self._lay_out(stack(self.answer, self.send, across=True))
        self.answer.returnPressed.connect(self._send)
        self.send.clicked.connect(self._send)

    def follow(self, status: Status) -> None:
        asking = status.waiting_for == Status.WAIT_ANSWER
        # A half-typed answer outlasts a gap in the status, but not its question.
        if self._turn_to(status.waiting_call.call_id if asking else "") and asking:
            if status.message != self.title.toPlainText():
                self.answer.clear()
            self._asker = (status.session_id, status.task_id)
            self.title.show_text(status.message)

    def _send(self) -> None:
        if text := self.answer.text().strip():
            self.answer.clear()
            self.answered.emit(text, *self._asker)


class UnconfirmedCard(_Card):
    def __init__(self) -> None:
        clear = QtWidgets.QPushButton("I see that the robot has stopped")
        super().__init__(Tone.BAD, clear)
        self.clear = clear
        self.calls = Paragraph(6)
        self._lay_out(self.calls, self.clear)
        self.clear.clicked.connect(self._disarm)
        self.title.show_text("Look at the robot")

    def follow(self, status: Status) -> None:
        if self._turn_to(" ".join(call.call_id for call in status.unconfirmed)):
            lines = [
                f"Not seen to end: {call.name} {wording.brief(call.arguments_json)}"
                for call in status.unconfirmed
            ]
            advice = "If it moves, use the emergency stop. The pilot starts no new motion."
            self.calls.show_text("\n".join([*lines, advice]))


class OpenStopsCard(_Card):
    """It stays whichever pilot is chosen: a stop that may yet arrive must not be a surprise."""

    def __init__(self) -> None:
        withdraw = QtWidgets.QPushButton("Withdraw the stop")
        super().__init__(Tone.BAD, withdraw)
        self.withdraw = withdraw
        self._lay_out(self.withdraw)

    def follow(self, pilots: Collection[str]) -> None:
        if self._turn_to(", ".join(sorted(pilots))):
            self.title.show_text(f"STOP is repeated until it is answered by {self.subject}")


def _monospace() -> QtGui.QFont:
    face = QtGui.QFont("monospace")
    face.setStyleHint(QtGui.QFont.StyleHint.TypeWriter)
    return face
