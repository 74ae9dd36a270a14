"""The standard streams of a process that must stay able to stop a robot."""

from __future__ import annotations

import contextlib
import os
import select
import threading
from collections.abc import Callable
from typing import TextIO


def can_take_a_line(stream: TextIO) -> bool:
    """A write to a full pipe or a paused terminal would block the loop, and with it any abort."""
    try:
        return bool(select.select([], [stream], [], 0)[1])
    except (OSError, ValueError, TypeError):  # it is no file, so there is no telling
        return True


def at_end_of_stdin(callback: Callable[[], object]) -> None:
    """Call back, on a thread of its own, when the parent closes our input or dies."""

    def watch() -> None:
        # Unbuffered, because a buffer's lock would be held when the interpreter exits.
        with contextlib.suppress(OSError):
            while os.read(0, 4096):
                pass
        with contextlib.suppress(RuntimeError):  # the callback's loop has closed
            callback()

    threading.Thread(target=watch, name="stdin", daemon=True).start()
