"""Past tasks, read beside a running pilot without disturbing it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import Image
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode, Source, State
from robonix_pilot.journal.rows import calls_of, read_call, read_image
from robonix_pilot.journal.schema import FILE_NAME, format_of


@dataclass(frozen=True)
class PastTask:
    task_id: str
    session_id: str
    turn_id: str  # another task's id if this one steered it; that task then has the calls
    source: Source
    text: str
    accepted: float
    finished: float | None
    state: State  # ACTIVE until it has a final status
    error: ErrorCode
    message: str
    final_text: str


@dataclass(frozen=True)
class TaskEvent:
    """`kind` is model, image, notice or status; `journal.statements` says what each one holds."""

    time: float
    kind: str
    facts: JsonObject


class JournalReader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def tasks(self, *, session_id: str | None = None, last: int | None = None) -> list[PastTask]:
        """Oldest first."""
        rows = self._db.execute(
            "SELECT * FROM tasks WHERE :id IS NULL OR session_id = :id ORDER BY id DESC LIMIT :n",
            {"id": session_id, "n": -1 if last is None else last},
        ).fetchall()
        return [_task(row) for row in reversed(rows)]

    def calls(self, task: PastTask) -> list[CallRecord]:
        return [read_call(row) for row in calls_of(self._db, task.session_id, task.task_id)]

    def happenings(self, task: PastTask) -> list[TaskEvent]:
        rows = self._db.execute(
            "SELECT time, kind, body FROM happenings"
            " WHERE session_id = ? AND task_id = ? ORDER BY id",
            [task.session_id, task.task_id],
        )
        return [TaskEvent(time, kind, json.loads(body)) for time, kind, body in rows]

    def image(self, shown: TaskEvent) -> Image | None:
        """The picture of an `image` event, unless the size cap has deleted it."""
        return read_image(self._db, dict(shown.facts))


@contextmanager
def read_journal(state_dir: Path) -> Iterator[JournalReader]:
    """Raises JournalError."""
    path = state_dir.absolute() / FILE_NAME
    try:
        if not path.exists():
            raise JournalError(f"there is no journal in {state_dir}")
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            format_of(db, path)
            yield JournalReader(db)
    except (sqlite3.Error, PermissionError) as error:
        raise JournalError(f"the journal {path} cannot be read: {error}") from error


def _task(row: sqlite3.Row) -> PastTask:
    return PastTask(
        task_id=row["task_id"],
        session_id=row["session_id"],
        turn_id=row["turn_id"],
        source=Source(row["source"]),
        text=row["text"],
        accepted=row["accepted"],
        finished=row["finished"],
        state=State(row["state"] or "active"),
        error=ErrorCode(row["error"] or "none"),
        message=row["message"] or "",
        final_text=row["final_text"] or "",
    )
