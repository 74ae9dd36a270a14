"""The pilot's log: its level, and the filters that keep secrets and floods out of it."""

from __future__ import annotations

import logging
import re
import sys
import time
from collections.abc import Callable, Iterable

from robonix_pilot.settings.schema import DECLARATIONS, Settings
from robonix_pilot.stdio import can_take_a_line

PACKAGE = "robonix_pilot"

_LEVELS = {
    "trace": logging.DEBUG,
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warn": logging.WARNING,
    "warning": logging.WARNING,
    "error": logging.ERROR,
    "off": logging.CRITICAL,
}


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    values = [settings.get(name) for name, each in DECLARATIONS.items() if each.about.secret]
    secrets = [one for value in values for one in (value if isinstance(value, tuple) else [value])]
    secrets += [one.partition("=")[2] for one in (*settings.grpc.operators, *settings.grpc.viewers)]
    handler.addFilter(lambda _: can_take_a_line(sys.stderr))
    handler.addFilter(Throttle())
    handler.addFilter(Scrubber(secrets))
    # Libraries stay at warnings: their debug lines hold whole requests, headers included.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger(PACKAGE).setLevel(level_of(settings.log))


def level_of(text: str) -> int:
    """Read a level, or a Rust log filter such as Robonix passes: `warn,robonix_pilot=debug`."""
    rules = (rule.strip().lower().rpartition("=") for rule in text.split(","))
    levels = {target: _LEVELS[level] for target, _, level in rules if level in _LEVELS}
    return levels.get(PACKAGE, levels.get("", logging.INFO))


class Scrubber(logging.Filter):
    """Hides secrets, and keeps outside text from forging or reordering a line."""

    _CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]")
    _SHORTEST = 6  # a placeholder such as `none` is a word of ordinary lines too

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secrets = [secret for secret in secrets if len(secret) >= self._SHORTEST]
        self._formatter = logging.Formatter()

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(map(_on_one_line, record.args))
        text = re.sub("\n(?! )", "\n  ", self._formatter.format(record))  # as in a traceback
        for secret in self._secrets:
            text = text.replace(secret, "***")
        record.msg, record.args = self._CONTROL.sub(" ", text), None
        record.exc_info = record.exc_text = record.stack_info = None
        return True


def _on_one_line(value: object) -> object:
    return str(value).replace("\n", "\\n") if "\n" in str(value) else value


class Throttle(logging.Filter):
    """Lets each line of source log a burst each second. The next line says how many were lost."""

    BURST = 20

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._clock = clock
        self._seen: dict[tuple[str, int], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place, now = (record.pathname, record.lineno), self._clock()
        since, count = self._seen.get(place, (now, 0))
        if now - since >= 1:
            if count > self.BURST:
                record.msg = f"{record.msg} ({count - self.BURST} lines like this were left out)"
            since, count = now, 0
        self._seen[place] = (since, count + 1)
        return count < self.BURST
