"""The panel in a window of its own, with no need of rqt."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import sys

from robonix_pilot.ui.panel import options
from robonix_pilot.ui.panel.link import PanelLink
from robonix_pilot.ui.panel.qt import QtCore, QtWidgets
from robonix_pilot.ui.panel.window import Panel

PROGRAM = "robonix-pilot panel"
BAD_START = 2

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_SIGNAL_CHECK_MS = 200


def run(pilot: str, ros_args: list[str]) -> int:
    """Until the window is closed. Returns the exit status."""
    if not any(os.environ.get(name) for name in _DISPLAYS):
        return _refuse("there is no display; in a terminal, use `robonix-pilot chat`")
    application = _application()
    try:
        link = PanelLink(ros_args)
    except RuntimeError as error:
        cause = " ".join(re.sub(r", at \S+:\d+", "", str(error)).split())
        return _refuse(f"ROS cannot start: {cause}")
    with contextlib.closing(link):
        panel = Panel(link, options.full_name(pilot, link.namespace))
        line = panel.fontMetrics().height()
        panel.resize(54 * line, 38 * line)
        panel.show()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: application.quit())
        # Python handles a signal only while it runs, and Qt's loop is not Python.
        timer = QtCore.QTimer()
        timer.timeout.connect(lambda: None)
        timer.start(_SIGNAL_CHECK_MS)
        return application.exec()


def _application() -> QtWidgets.QApplication:
    """Qt aborts with a core dump if it cannot open the display. End with its reason instead."""
    said: list[str] = []

    def hear(kind: QtCore.QtMsgType, _: object, message: str) -> None:
        said.append(" ".join(message.split()))
        if kind == QtCore.QtMsgType.QtFatalMsg:
            os._exit(_refuse(f"Qt cannot open a window: {' '.join(said[:-1] or said):.400}"))

    QtCore.qInstallMessageHandler(hear)
    application = QtWidgets.QApplication([PROGRAM])
    QtCore.qInstallMessageHandler(None)
    return application


def _refuse(cause: str) -> int:
    print(f"{PROGRAM}: {cause}", file=sys.stderr, flush=True)
    return BAD_START
