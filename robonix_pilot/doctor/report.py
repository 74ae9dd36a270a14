"""The doctor's findings, printed as they come."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.text import Text

from robonix_pilot.core.status import Health, Level
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import printable

_MARKS = {Level.OK: ("ok", "green"), Level.WARN: ("warn", "yellow"), Level.ERROR: ("FAIL", "red")}


class CheckReport:
    def __init__(self) -> None:
        self._console = make_console()
        self._levels: list[Level] = []
        self._advice: dict[str, str] = {}

    def add(self, *rows: Health) -> None:
        for row in rows:
            self._levels.append(row.level)
            self._print(*_MARKS[row.level], row.name, row.message)

    def ok(self, name: str, message: str) -> None:
        self.add(Health(name, Level.OK, message))

    def warn(self, name: str, message: str) -> None:
        self.add(Health(name, Level.WARN, message))

    def fail(self, name: str, message: str) -> None:
        self.add(Health(name, Level.ERROR, message))

    def skip(self, name: str, why: str) -> None:
        self._print("-", "dim", name, why)

    def recommend(self, flag: str, value: str) -> None:
        self._advice[flag] = value

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Bad configuration fails this check, and the others go on."""
        try:
            yield
        except ConfigError as error:
            self.fail(name, str(error))

    def waiting(self, what: str) -> AbstractContextManager[object]:
        return self._console.status(Text(what), spinner="line")  # shown only on a terminal

    def finish(self) -> int:
        """Print the summary, and return the exit status."""
        passed, warned, failed = (self._levels.count(level) for level in Level)
        self._console.print(f"\n{passed} ok, {warned} to look at, {failed} failed.")
        if self._advice:
            flags = " ".join(f"{flag} {value}" for flag, value in self._advice.items())
            self._console.print(f"For this model, use: {flags}")
        return 1 if failed else 0

    def _print(self, mark: str, style: str, name: str, message: str) -> None:
        line = printable(f"{name:23} {' '.join(message.split())}")
        self._console.print(Text.assemble((f"{mark:5}", style), line))
