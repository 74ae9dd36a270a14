"""The top of the panel. Its height never changes, so STOP is always in the same place."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.qt import QShortcut, Qt, QtCore, QtGui, QtWidgets
from robonix_pilot.ui.panel.widgets import (
    COLOURS,
    GAP,
    RADIUS,
    RIGHT,
    Policy,
    faded,
    fill,
    font,
    ink,
    write,
)
from robonix_pilot.ui.wording import Label, Tone

NEARLY_FULL = 0.8

_LINES = 4  # the height of the banner and of STOP
_WHITE = "white"


class Picker(QtWidgets.QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Pilot")
        self.setPlaceholderText("No pilot")
        self.setSizePolicy(Policy.Ignored, Policy.Fixed)

    def offer(self, pilots: Sequence[str], chosen: str) -> None:
        """The chosen pilot stays in the list when it has gone."""
        names = sorted({*pilots, chosen} - {""})
        if self.view().isVisible():
            return  # entries must not move under the pointer
        if names != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            self.addItems(names)
        self.setCurrentIndex(self.findText(chosen))

    def wheelEvent(self, event: QtGui.QWheelEvent) -> None:
        event.ignore()  # a slip of the wheel must not aim STOP at another robot


class Banner(QtWidgets.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label, self.line = Label("", Tone.QUIET), ""
        self.setFixedHeight(_LINES * self.fontMetrics().height())
        self.setSizePolicy(Policy.Expanding, Policy.Fixed)

    def say(self, label: Label, line: str) -> None:
        if (label, line) != (self.label, self.line):
            self.label, self.line = label, line
            self.setToolTip(wording.tooltip(line))
            self.setAccessibleName(f"{label.words}. {wording.one_line(line)}")
            self.update()

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        painter, word = QtGui.QPainter(self), self.label.words
        fill(painter, self.rect(), QtGui.QColor(COLOURS[self.label.tone]), RADIUS)
        box = self.rect().adjusted(GAP + 6, GAP, -GAP, -GAP)
        line = self.fontMetrics().height() + 2
        needed = QtGui.QFontMetrics(font(self.font(), bold=True)).horizontalAdvance(word + "  ")
        face = font(self.font(), max(0.9, min(1.7, box.width() / needed)), bold=True)
        write(painter, box.adjusted(0, 0, 0, -line), word, face, QtGui.QColor(_WHITE))
        box.setTop(box.bottom() - line)
        write(painter, box, self.line, self.font(), QtGui.QColor(_WHITE))


class StopButton(QtWidgets.QPushButton):
    """Connect to `pressed`: a stop should not wait for the button to come up."""

    def __init__(self) -> None:
        super().__init__("STOP")
        self.aimed = False
        line = self.fontMetrics().height()
        self.setFixedSize(7 * line, _LINES * line)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip("Stop every task of this pilot (Esc). This is not an emergency stop.")
        shortcut = QShortcut(QtGui.QKeySequence("Esc"), self)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(self._press_all)
        shortcut.activatedAmbiguously.connect(self._press_all)

    def aim(self, aimed: bool) -> None:
        """With no pilot to stop it is grey, but not disabled: a press always gets an answer."""
        self.aimed = aimed
        self.update()

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        painter = QtGui.QPainter(self)
        colour = QtGui.QColor("#e01b1b" if self.aimed else "#909090")
        # The yellow rim tells it from a red banner beside it.
        rim = QtGui.QColor("#ffcc00") if self.aimed else colour
        fill(painter, self.rect(), ink(self) if self.hasFocus() else rim, RADIUS)
        box = self.rect().adjusted(3, 3, -3, -3)
        fill(painter, box, colour.darker(140) if self.isDown() else colour, RADIUS - 2)
        line, centre = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        big, white = font(self.font(), 2.1, bold=True), QtGui.QColor(_WHITE)
        write(painter, box.adjusted(0, 4, 0, -line), self.text(), big, white, centre)
        box.setTop(box.bottom() - line - GAP)
        write(painter, box, "Esc", font(self.font(), 0.9), white, centre)

    def _press_all(self) -> None:
        """Qt gives a shared key to one panel at a time, and never to a hidden one."""
        for widget in QtWidgets.QApplication.allWidgets():
            if isinstance(widget, StopButton):
                widget.click()


class ContextMeter(QtWidgets.QWidget):
    """How full the model's context is."""

    def __init__(self) -> None:
        super().__init__()
        self.share: float | None = None
        self.setFixedWidth(7 * self.fontMetrics().height())

    def measure(self, tokens: int, window: int) -> None:
        self.share = tokens / window if window else None
        self.setToolTip(f"The last request: {tokens:,} of {window:,} tokens" if window else "")
        self.update()

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        if self.share is None:
            return
        painter, face = QtGui.QPainter(self), font(self.font(), 0.9)
        words = self.rect().adjusted(0, 0, 0, -6)
        write(painter, words, "Context", face, ink(self, 0.68))
        write(painter, words, f"{self.share:.0%}", face, ink(self), RIGHT)
        bar = QtCore.QRect(0, self.height() - 5, self.width(), 4)
        fill(painter, bar, ink(self, 0.15), 2)
        bar.setWidth(max(4, round(min(self.share, 1) * self.width())))
        tone = Tone.WARN if self.share >= NEARLY_FULL else Tone.BUSY
        fill(painter, bar, faded(COLOURS[tone], 1), 2)
