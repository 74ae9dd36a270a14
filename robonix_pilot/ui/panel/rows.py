"""A list of steps or tasks, each with its state and its time."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.qt import Qt, QtCore, QtGui, QtWidgets
from robonix_pilot.ui.panel.widgets import COLOURS, GAP, RIGHT, faded, fill, font, ink, write
from robonix_pilot.ui.panel.wording import Row
from robonix_pilot.ui.wording import Tone

_CENTRE = Qt.AlignmentFlag.AlignCenter


class RowList(QtWidgets.QListWidget):
    def __init__(self, when_empty: str) -> None:
        super().__init__()
        self.rows: Sequence[Row] = ()
        self.marked = ""  # a row's key
        self._when_empty = when_empty
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rows(self, rows: Sequence[Row], marked: str = "") -> None:
        """Items are changed in place, so that the list stays where it was scrolled to."""
        if (rows, marked) == (self.rows, self.marked):
            return
        self.rows, self.marked = rows, marked
        while self.count() > len(rows):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(rows) - self.count()))
        for index, row in enumerate(rows):
            words = "\n".join(filter(None, [f"{row.title} {row.aside}", row.detail]))
            self.item(index).setText(f"{row.label.words}: {words}")  # for screen readers
            self.item(index).setToolTip(wording.tooltip(words))
        self.viewport().update()

    def row_height(self) -> int:
        return 2 * self.fontMetrics().height() + GAP + 4

    def fit(self, most_rows: int) -> None:
        """Ask for the height of this many rows, or of as many as there are."""
        self.setMinimumHeight(max(1, min(len(self.rows), most_rows)) * self.row_height() + 4)

    def sizeHint(self) -> QtCore.QSize:
        return QtCore.QSize(200, self.row_height())

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            painter, box = QtGui.QPainter(self.viewport()), self.viewport().rect()
            write(painter, box, self._when_empty, self.font(), ink(self, 0.5), _CENTRE)


class _Painter(QtWidgets.QStyledItemDelegate):
    def __init__(self, view: RowList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(
        self,
        option: QtWidgets.QStyleOptionViewItem,
        index: QtCore.QModelIndex | QtCore.QPersistentModelIndex,
    ) -> QtCore.QSize:
        return QtCore.QSize(0, self._view.row_height())

    def paint(
        self,
        painter: QtGui.QPainter,
        option: QtWidgets.QStyleOptionViewItem,
        index: QtCore.QModelIndex | QtCore.QPersistentModelIndex,
    ) -> None:
        view, whole = self._view, option.rect
        row = view.rows[index.row()]
        painter.save()
        if row.key == view.marked:
            painter.fillRect(whole, faded(COLOURS[row.label.tone], 0.14))
        painter.fillRect(whole.adjusted(0, whole.height() - 1, 0, 0), ink(view, 0.08))

        line = view.fontMetrics().height()
        disc = QtCore.QRect(whole.x() + GAP, whole.center().y() - line // 2 - 1, line + 4, line + 4)
        tone = row.label.tone if row.label.sign else Tone.QUIET
        fill(painter, disc, faded(COLOURS[tone], 1 if row.label.sign else 0.3), disc.width() / 2)
        bold, small = font(view.font(), bold=True), font(view.font(), 0.9)
        write(painter, disc, row.label.sign, bold, QtGui.QColor("white"), _CENTRE)

        upper = QtCore.QRect(whole)
        upper.adjust(disc.width() + 2 * GAP, 5, -GAP, 0)
        upper.setHeight(line)
        lower = upper.translated(0, line + 1)
        if not row.detail and not row.time:
            upper.translate(0, line // 2)
        taken = write(painter, upper, row.label.words, small, ink(view), RIGHT)
        upper.adjust(0, 0, -taken - GAP, 0)
        taken = write(painter, lower, row.time, small, ink(view, 0.68), RIGHT)
        lower.adjust(0, 0, -taken - GAP, 0)
        write(painter, lower, row.detail, small, ink(view, 0.68))
        taken = write(painter, upper, row.title, bold, ink(view))
        write(painter, upper.adjusted(taken + GAP, 0, 0, 0), row.aside, view.font(), ink(view))
        painter.restore()
