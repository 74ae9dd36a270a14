"""Keeps plan mode's prompt from run to run, since a CPU takes up to minutes to read it."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Ask = Callable[[str, object], Any]  # a path and a body; it gives the answer, or None

_LONG_TOKENS = 300  # plan mode's own small questions are shorter, and must not take its place
_POLL_S = 2.0


@contextlib.contextmanager
def keeping_prompt(ask: Ask, file: Path) -> Iterator[None]:
    """`file` is in the server's --slot-save-path.

    A robot is often just switched off, so a prompt is saved as soon as it has been read.
    """
    ask("/slots/0?action=restore", {"filename": file.name})
    keeper, ended = _Keeper(ask, file), threading.Event()

    def watch() -> None:
        while not ended.wait(_POLL_S):
            keeper.save_if_new(_LONG_TOKENS)

    watcher = threading.Thread(target=watch, name="kept prompt", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        keeper.save_if_new(0)  # its end has the robot's latest names


class _Keeper:
    def __init__(self, ask: Ask, file: Path) -> None:
        self._ask, self._file = ask, file
        self._saved_task: object = None
        self._fresh = 0  # the most tokens that one request has had to read, since the last save

    def save_if_new(self, fresh_tokens: int) -> None:
        slots = self._ask("/slots", None)
        slot = slots[0] if isinstance(slots, list) and slots else {}
        if slot.get("id_task") == self._saved_task:
            return
        length = slot.get("n_prompt_tokens", _LONG_TOKENS)  # an older server does not say
        if slot.get("is_processing"):
            self._fresh = max(self._fresh, length - slot.get("n_prompt_tokens_cache", length))
            return
        if self._fresh < fresh_tokens or length < _LONG_TOKENS:
            return
        # Another server may use the same file, and the power may fail.
        part = self._file.with_name(f"{self._file.name}.{os.getpid()}.part")
        saved = self._ask("/slots/0?action=save", {"filename": part.name}) or {}
        with contextlib.suppress(OSError):
            if saved.get("n_saved", 0) >= _LONG_TOKENS:
                part.replace(self._file)
                self._fresh = 0
            part.unlink(missing_ok=True)
        self._saved_task = slot.get("id_task")
