"""The error for all bad configuration."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class ConfigError(Exception):
    """One line that says where the fault is, what it is and, if possible, how to fix it."""


class MissingTypeError(ConfigError):
    """A file names a ROS type that is not installed."""


def suggestion(word: str, known: Iterable[str], *, cutoff: float = 0.6) -> str:
    """The end of a message about a misspelt word, or nothing if no known word is close."""
    close = difflib.get_close_matches(word.lower(), list(known), cutoff=cutoff)
    # Swapped letters are the commonest slip: `modle` is `model`, not `mode`.
    close.sort(key=lambda candidate: sorted(candidate) != sorted(word.lower()))
    return f"; did you mean '{close[0]}'?" if close else ""
