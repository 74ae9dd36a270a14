"""The panel's small parts. None of them reads its text as markup."""

from __future__ import annotations

from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.qt import Qt, QtCore, QtGui, QtWidgets
from robonix_pilot.ui.wording import Tone

GAP = 8
RADIUS = 6
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
Policy = QtWidgets.QSizePolicy.Policy
# White text is legible on each, so they serve a light and a dark palette alike.
COLOURS = {
    Tone.QUIET: "#5f6b7a",
    Tone.BUSY: "#1f66d1",
    Tone.WARN: "#b85c00",
    Tone.GOOD: "#1c7c45",
    Tone.BAD: "#c62828",
}


def font(base: QtGui.QFont, scale: float = 1.0, *, bold: bool = False) -> QtGui.QFont:
    scaled = QtGui.QFont(base)
    scaled.setPointSizeF(QtGui.QFontInfo(base).pointSizeF() * scale)
    scaled.setBold(bold)
    return scaled


def faded(colour: QtGui.QColor | str, alpha: float) -> QtGui.QColor:
    result = QtGui.QColor(colour)
    result.setAlphaF(alpha)
    return result


def ink(widget: QtWidgets.QWidget, alpha: float = 1.0) -> QtGui.QColor:
    return faded(widget.palette().color(QtGui.QPalette.ColorRole.WindowText), alpha)


def fill(painter: QtGui.QPainter, box: QtCore.QRect, colour: QtGui.QColor, radius: float) -> None:
    painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)


def write(
    painter: QtGui.QPainter,
    box: QtCore.QRect,
    text: str,
    face: QtGui.QFont,
    colour: QtGui.QColor,
    align: Qt.AlignmentFlag = LEFT,
) -> int:
    """Draw one line, cut to fit, and return its width."""
    metrics = QtGui.QFontMetrics(face)
    line = metrics.elidedText(wording.one_line(text), Qt.TextElideMode.ElideRight, box.width())
    painter.setFont(face)
    painter.setPen(colour)
    painter.drawText(box, int(align), line)
    return metrics.horizontalAdvance(line)


def stack(
    *parts: QtWidgets.QWidget | QtWidgets.QLayout, across: bool = False
) -> QtWidgets.QBoxLayout:
    layout = QtWidgets.QHBoxLayout() if across else QtWidgets.QVBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP if across else GAP // 2)
    for part in parts:
        if isinstance(part, QtWidgets.QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def coloured(button: QtWidgets.QPushButton, tone: Tone) -> QtWidgets.QPushButton:
    colour = QtGui.QColor(COLOURS[tone])
    button.setStyleSheet(
        f"QPushButton {{ color: white; background: {COLOURS[tone]}; font-weight: bold;"
        f" border: 2px solid transparent; border-radius: {RADIUS}px; padding: 4px 14px }}"
        f"QPushButton:hover {{ background: {colour.lighter(112).name()} }}"
        f"QPushButton:pressed {{ background: {colour.darker(135).name()} }}"
        "QPushButton:focus { border-color: palette(window-text) }"
        "QPushButton:disabled { background: rgba(128, 128, 128, 150) }"
    )
    return button


def flat_button(sign: str, name: str) -> QtWidgets.QToolButton:
    button = QtWidgets.QToolButton()
    button.setText(sign)
    button.setToolTip(name)
    button.setAccessibleName(name)
    button.setAutoRaise(True)
    return button


class Caption(QtWidgets.QLabel):
    """One quiet line, cut to fit."""

    def __init__(self, text: str = "", *, heading: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setFont(font(self.font(), 0.9, bold=heading))
        self.setSizePolicy(Policy.Ignored, Policy.Fixed)

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        write(QtGui.QPainter(self), self.rect(), self.text(), self.font(), ink(self, 0.68))


class Paragraph(QtWidgets.QPlainTextEdit):
    """Text that can be selected. It is as tall as its lines, and scrolls past `most_lines`."""

    def __init__(self, most_lines: int, *, follow: bool = False) -> None:
        super().__init__()
        self._most_lines, self._follow = most_lines, follow
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.document().setDocumentMargin(1)
        self._text = ""
        self.hide()

    def show_text(self, text: str) -> None:
        """Unchanged text keeps its selection, and a reader who scrolled up is left there."""
        self.setVisible(bool(text))
        if text != self._text:
            self._text = text
            bar = self.verticalScrollBar()
            place, at_end = bar.value(), bar.value() == bar.maximum()
            self.setPlainText(wording.plain(text))
            self._fit()
            if self._follow:
                bar.setValue(bar.maximum() if at_end else place)

    def resizeEvent(self, event: QtGui.QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        document, block, lines = self.document(), self.document().firstBlock(), 0
        while block.isValid() and lines <= self._most_lines:
            document.documentLayout().blockBoundingRect(block)  # wraps it
            lines += block.layout().lineCount()
            block = block.next()
        line = self.fontMetrics().lineSpacing() + 1
        self.setFixedHeight(max(1, min(lines, self._most_lines)) * line + 4)


class Tinted(QtWidgets.QWidget):
    """A box with a wash of its tone over the palette's background."""

    def __init__(self, tone: Tone, *parts: QtWidgets.QWidget | QtWidgets.QLayout) -> None:
        super().__init__()
        self.tone = tone
        layout = stack(*parts)
        layout.setContentsMargins(GAP + 6, GAP - 2, GAP, GAP - 2)
        self.setLayout(layout)
        self.setSizePolicy(Policy.Preferred, Policy.Fixed)

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        painter = QtGui.QPainter(self)
        fill(painter, self.rect(), faded(COLOURS[self.tone], 0.17), RADIUS)
        painter.setClipRect(0, 0, 5, self.height())
        fill(painter, self.rect(), QtGui.QColor(COLOURS[self.tone]), RADIUS)


class NoticeBox(Tinted):
    """A few lines in a tone. It is hidden while it has none."""

    def __init__(self, *, closable: bool = False) -> None:
        paragraph = Paragraph(4)
        row = stack(paragraph, across=True)
        super().__init__(Tone.QUIET, row)
        self._paragraph = paragraph
        if closable:
            close = flat_button("✕", "Dismiss")
            close.clicked.connect(self.hide)
            row.addWidget(close)
        self.hide()

    def say(self, text: str, tone: Tone = Tone.QUIET) -> None:
        self.tone = tone
        self._paragraph.show_text(text)
        self.setVisible(bool(text))
        self.update()

    def text(self) -> str:
        return self._paragraph.toPlainText()
