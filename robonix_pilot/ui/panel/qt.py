"""Qt, from whichever binding is there. Write enums in full: only that works in all of them."""

from __future__ import annotations

import importlib
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

__all__ = ["QShortcut", "Qt", "QtCore", "QtGui", "QtWidgets", "Signal"]

BINDINGS = ("PySide6", "PyQt5", "PyQt6")  # PyQt6 is for an rqt that is built on Qt 6


def _binding() -> str:
    """A process can hold only one, so the one that rqt has loaded comes first."""
    loaded = [name for name in BINDINGS if f"{name}.QtCore" in sys.modules]
    for name in loaded or filter(find_spec, BINDINGS):
        return name
    raise ModuleNotFoundError("Qt (pip install PySide6-Essentials, or apt install python3-pyqt5)")


if TYPE_CHECKING:
    from PySide6 import QtCore, QtGui, QtWidgets
    from PySide6.QtCore import Qt, Signal
    from PySide6.QtGui import QShortcut
else:
    QtCore, QtGui, QtWidgets = (
        importlib.import_module(f"{_binding()}.{name}") for name in ("QtCore", "QtGui", "QtWidgets")
    )
    Qt = QtCore.Qt
    Signal = getattr(QtCore, "pyqtSignal", None) or QtCore.Signal
    QShortcut = getattr(QtGui, "QShortcut", None) or QtWidgets.QShortcut
