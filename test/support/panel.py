"""Works the real panel as an operator does: with clicks and keys, off screen."""

import importlib
import os
import time

from robonix_pilot.ui.panel.link import PanelLink
from robonix_pilot.ui.panel.qt import Qt, QtCore, QtWidgets
from robonix_pilot.ui.panel.window import Panel
from support.process import PATIENCE_S

QTest = importlib.import_module(QtCore.__name__.replace("QtCore", "QtTest")).QTest


def application():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    return QtWidgets.QApplication.instance() or QtWidgets.QApplication(["test"])


def wait(find):
    """Run Qt's loop until `find` gives something true."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, "the panel never showed it"
        QtWidgets.QApplication.processEvents()
        time.sleep(0.005)  # QTest.qWait would keep the ROS thread from running
    return found


def click(button):
    wait(lambda: button.isVisible() and button.isEnabled())
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def click_row(rows, index):
    centre = rows.visualItemRect(rows.item(index)).center()
    QTest.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def enter(box, text):
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)


def press_escape(widget):
    widget.activateWindow()
    wait(widget.isActiveWindow)
    QTest.keyClick(widget, Qt.Key.Key_Escape)


class Desk:
    """`with Desk(pilot) as desk:` opens `desk.panel`."""

    def __init__(self, pilot="", ros_args=()):
        self._application = application()
        self.link = PanelLink(ros_args)
        self.panel = Panel(self.link, pilot)
        self.panel.resize(860, 620)
        self.panel.show()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.link.close()
        self.panel.close()
        self.panel.deleteLater()
        self._application.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)

    def give(self, text):
        """Type a task, and wait until the panel shows it."""
        wait(self.panel.send.isEnabled)
        enter(self.panel.entry, text)
        wait(lambda: self.panel.body.task.toPlainText() == text)

    def state(self, word):
        wait(lambda: self.panel.banner.label.words == word)

    def notice(self, words):
        wait(lambda: words in self.panel.notice.text())

    def steps(self):
        return [(row.title, row.label.words) for row in self.panel.body.plan.rows]

    def pick(self, pilot):
        picker = self.panel.picker
        key = Qt.Key.Key_Down if picker.findText(pilot) > picker.currentIndex() else Qt.Key.Key_Up
        for _ in range(abs(picker.findText(pilot) - picker.currentIndex())):
            QTest.keyClick(picker, key)
        assert self.panel.pilot == pilot
