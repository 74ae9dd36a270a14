"""The user's cache, which holds converted weights and saved prompts."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from robonix_pilot.model.local.errors import LocalModelError

Progress = Callable[[str], None]


def cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "robonix_pilot"


@contextlib.contextmanager
def locked_cache(progress: Progress) -> Iterator[Path]:
    """The cache, for one process at a time, so that nobody uses what another has half written."""
    folder = cache_dir()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress(f"Waiting for another process that is filling {folder}")
                fcntl.flock(lock, fcntl.LOCK_EX)  # its steps have deadlines, and death unlocks
            yield folder
    except OSError as error:
        raise LocalModelError(f"cannot prepare the local model in {folder}: {error}") from error
