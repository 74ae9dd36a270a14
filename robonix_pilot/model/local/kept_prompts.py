"""Keeps the server's prompts from run to run, since a CPU takes a minute to read plan mode's."""

from __future__ import annotations

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from robonix_pilot.model.local.cache import Progress

Ask = Callable[[str, object], Any]  # a path and a body; it gives the answer, or None

CACHE_MB = 512  # for the prompts that are not in use: in the server's memory, and on the disk
_MAX_FILES = 10
_MIN_TOKENS = 100  # a shorter prompt is read again quickly enough
_FIRST_TOKENS = slice(24, 184)  # the bytes of a saved prompt that tell it from the others
_POLL_S = 1.0
_REPORT_S = 5.0
_ABANDONED_S = 3600


@contextlib.contextmanager
def keeping_prompts(ask: Ask, folder: Path, progress: Progress) -> Iterator[None]:
    """`folder` is the server's --slot-save-path.

    A robot is often just switched off, so a prompt is saved as soon as it has been read.
    """
    for number, file in enumerate(reversed(_pruned(folder))):
        if number:  # another prompt makes the server move the last one into its memory
            ask("/completion", {"prompt": ".", "n_predict": 1})
        ask("/slots/0?action=restore", {"filename": file.name})
    keeper, ended = _Keeper(ask, folder, progress), threading.Event()

    def watch() -> None:
        while not ended.wait(_POLL_S):
            keeper.look()

    watcher = threading.Thread(target=watch, name="kept prompts", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        keeper.look(is_last=True)  # its end has the robot's latest names


class _Keeper:
    def __init__(self, ask: Ask, folder: Path, progress: Progress) -> None:
        self._ask, self._folder, self._progress = ask, folder, progress
        self._saved_task: object = None
        self._unsaved = 0  # the length of the longest prompt that was mostly new
        self._reported = 0.0

    def look(self, *, is_last: bool = False) -> None:
        slots = self._ask("/slots", None)
        slot = slots[0] if isinstance(slots, list) and slots else {}
        length = slot.get("n_prompt_tokens", _MIN_TOKENS)  # an older server does not say
        if slot.get("is_processing"):
            self._note_reading(length, slot)
            return
        if self._reported:
            self._reported = 0.0
            self._progress(f"The model has read {length} tokens")
        is_new = slot.get("id_task") != self._saved_task and length >= _MIN_TOKENS
        if is_new and (self._unsaved or is_last):
            self._saved_task = slot.get("id_task")
            # A short question may have taken the long prompt's place for now.
            if self._save() and length * 2 > self._unsaved:
                self._unsaved = 0

    def _note_reading(self, length: int, slot: dict[str, Any]) -> None:
        fresh = length - slot.get("n_prompt_tokens_cache", length)
        if fresh < _MIN_TOKENS:
            return
        self._unsaved = max(self._unsaved, length)
        if time.monotonic() > self._reported + _REPORT_S:  # the server does not tell the total
            self._reported = time.monotonic()
            self._progress(f"The model reads a new prompt, once: {length} tokens so far")

    def _save(self) -> bool:
        part = self._folder / f"{os.getpid()}.part"  # another server may use the same folder
        saved = self._ask("/slots/0?action=save", {"filename": part.name}) or {}
        with contextlib.suppress(OSError):
            if saved.get("n_saved", 0) >= _MIN_TOKENS:
                with part.open("rb") as file:
                    key = hashlib.sha256(file.read(_FIRST_TOKENS.stop)[_FIRST_TOKENS]).hexdigest()
                    os.fsync(file.fileno())
                part.replace(self._folder / f"{key:.16}.prompt")
                _pruned(self._folder)
                return True
            part.unlink(missing_ok=True)
        return False


def _pruned(folder: Path) -> list[Path]:
    """The saved prompts that fit the server's memory, the latest first. The others are deleted."""
    kept: list[Path] = []
    room = CACHE_MB << 20
    with contextlib.suppress(OSError):
        for file in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns):
            stat = file.stat()
            if file.suffix != ".prompt":
                if time.time() > stat.st_mtime + _ABANDONED_S:
                    file.unlink()
            elif not kept or (len(kept) < _MAX_FILES and stat.st_size <= room):
                kept.append(file)
                room -= stat.st_size
            else:
                file.unlink()
    return kept
