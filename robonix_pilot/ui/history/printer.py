"""What `history` shows: one task, or the newest."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.journal.reader import JournalReader
from robonix_pilot.ui.history import text
from robonix_pilot.ui.history.mcap_file import write_mcap
from robonix_pilot.ui.history.report import write_report
from robonix_pilot.ui.records import json_line, task_json
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import counted, printable


class HistoryPrinter:
    def __init__(
        self, journal: JournalReader, name: str | None, session_id: str | None, last: int | None
    ) -> None:
        """Raises JournalError if no single task has that name."""
        self._journal = journal
        self._named = [] if name is None else [journal.find(name, session_id=session_id)]
        self._session_id = session_id
        self._last = last
        self._console = make_console()

    def as_html(self, path: Path) -> None:
        self._wrote(write_report(path.expanduser(), self._journal, self._tasks), path)

    def as_mcap(self, path: Path) -> None:
        self._wrote(write_mcap(path.expanduser(), self._journal, self._tasks()), path)

    def as_json(self) -> None:
        for task in self._tasks():
            self._console.out(json_line(task_json(task)))

    def as_text(self) -> None:
        if (first := next(self._tasks(), None)) is None:
            make_console(stderr=True).print("there are no tasks")
            return
        for line in text.step_by_step(first) if self._named else text.listing(self._tasks()):
            self._console.print(line)

    def _wrote(self, count: int, path: Path) -> None:
        self._console.print(printable(f"wrote {counted(count, 'task')} to {path}"))

    def _tasks(self) -> Iterator[TaskRecord]:
        tasks = self._named or self._journal.turns(session_id=self._session_id, last=self._last)
        return map(self._journal.whole, tasks)
