"""The last pictures that the model was shown. They are no live view, so each tells its time."""

from __future__ import annotations

from collections import deque

from sensor_msgs.msg import Image

from robonix_pilot.ui.panel import wording
from robonix_pilot.ui.panel.link import PICTURES
from robonix_pilot.ui.panel.qt import Qt, QtCore, QtGui, QtWidgets
from robonix_pilot.ui.panel.widgets import (
    RADIUS,
    Caption,
    Policy,
    fill,
    flat_button,
    ink,
    stack,
    write,
)

_WALL_CLOCK_FROM = 1_000_000_000  # an earlier stamp is a simulation's


class PictureViewer(QtWidgets.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._kept: deque[tuple[QtGui.QImage, str]] = deque(maxlen=PICTURES)
        self._back = 0
        self.canvas = _Canvas()
        self.caption = Caption()
        self.earlier = flat_button("‹", "Earlier picture")
        self.later = flat_button("›", "Later picture")
        self.earlier.clicked.connect(self._step_back)
        self.later.clicked.connect(self._step_on)
        under = stack(self.caption, self.earlier, self.later, across=True)
        under.setSpacing(0)
        self.setLayout(stack(Caption("What the model saw", heading=True), self.canvas, under))
        self.forget()

    def add(self, message: Image) -> None:
        width, height, step = message.width, message.height, message.step
        whole = 0 < 3 * width * height <= step * height <= len(message.data)
        if message.encoding != "bgr8" or not whole:
            return  # Qt would read past the end of it
        pixels = bytes(message.data)
        picture = QtGui.QImage(pixels, width, height, step, QtGui.QImage.Format.Format_BGR888)
        stamp = message.header.stamp
        when = wording.clock(stamp) if stamp.sec > _WALL_CLOCK_FROM else f"at {stamp.sec} s"
        self._kept.append((picture.copy(), f"{when} · {message.header.frame_id}"))
        self._turn_to(0)

    def forget(self) -> None:
        self._kept.clear()
        self._turn_to(0)

    def _step_back(self) -> None:
        self._turn_to(self._back + 1)

    def _step_on(self) -> None:
        self._turn_to(self._back - 1)

    def _turn_to(self, back: int) -> None:
        self._back = back
        self.canvas.picture, caption = self._kept[-1 - back] if self._kept else (None, "")
        self.caption.setText(wording.one_line(caption))
        self.caption.setToolTip(wording.tooltip(caption))
        self.earlier.setEnabled(back < len(self._kept) - 1)
        self.later.setEnabled(back > 0)
        self.canvas.update()


class _Canvas(QtWidgets.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture: QtGui.QImage | None = None
        self.setSizePolicy(Policy.Expanding, Policy.Expanding)
        self.setMinimumHeight(60)

    def sizeHint(self) -> QtCore.QSize:
        return QtCore.QSize(240, 180)

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        painter, box = QtGui.QPainter(self), self.rect()
        fill(painter, box, ink(self, 0.07), RADIUS)
        if self.picture is None:
            centre = Qt.AlignmentFlag.AlignCenter
            write(painter, box, "No picture yet", self.font(), ink(self, 0.5), centre)
            return
        box.setSize(self.picture.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
        box.moveCenter(self.rect().center())
        painter.setRenderHint(QtGui.QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(box, self.picture)
