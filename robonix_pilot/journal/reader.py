"""Past tasks, read beside a running pilot without disturbing it."""

from __future__ import annotations

import json
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.images import Image
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.task_record import Remark, RemarkKind, TaskEvent, TaskRecord
from robonix_pilot.core.tasks import ErrorCode, Source, State, Verdict
from robonix_pilot.journal.rows import DAMAGE, calls_of, read_call, read_image
from robonix_pilot.journal.schema import FILE_NAME, HOW_TO_RESCUE, format_of


class JournalReader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def tasks(
        self, *, session_id: str | None = None, last: int | None = None, search: str = ""
    ) -> list[TaskRecord]:
        """Oldest first. For `search`, see `_having`."""
        return list(self._select(self._having(search), session_id, last))

    def ended_turns(
        self, last: int, *, before: int = 0, search: str = "", only_failures: bool = False
    ) -> list[TaskRecord]:
        """The last to end comes first. `before` is the number of a task on the page before."""
        tests = ["turn_id = task_id", "finished IS NOT NULL"]
        if before:
            tests.append("(finished, id) < (SELECT finished, id FROM tasks WHERE id = :before)")
        if only_failures:
            tests.append("error NOT IN ('none', 'aborted', 'replaced')")
        rows = f"FROM tasks WHERE {' AND '.join([*tests, self._having(search)])}"
        query = f"SELECT * {rows} ORDER BY finished DESC, id DESC LIMIT :last"
        return list(map(_task, self._db.execute(query, {"before": before, "last": last})))

    def task(self, session_id: str, task_id: str) -> TaskRecord | None:
        query = "SELECT * FROM tasks WHERE session_id = ? AND task_id = ?"
        return next(map(_task, self._db.execute(query, [session_id, task_id])), None)

    def _having(self, search: str) -> str:
        """SQL for the tasks with all these words, in any order and case.

        It looks at what was said, who said it, the calls, and how the task ended.
        """
        if not (words := _folded(search).split()):
            return "1"

        def has_words(*texts: str | None) -> bool:
            whole = _folded(" ".join(filter(None, texts)))
            return all(word in whole for word in words)

        self._db.create_function("has_words", -1, has_words)
        columns = {row["name"] for row in self._db.execute("PRAGMA table_info(tasks)")}
        name = "ifnull(said.given_by, '')" if "given_by" in columns else "''"
        said = (
            f"SELECT group_concat(said.text || ' ' || {name}, ' ') FROM tasks AS said"
            " WHERE said.session_id = tasks.session_id AND said.turn_id = tasks.task_id"
        )
        calls = (
            "SELECT group_concat(name || ' ' || arguments, ' ') FROM calls"
            " WHERE calls.session_id = tasks.session_id AND calls.task_id = tasks.task_id"
        )
        return f"has_words(text, final_text, message, ({said}), ({calls}))"

    def turns(
        self, *, session_id: str | None = None, last: int | None = None
    ) -> Iterator[TaskRecord]:
        """The tasks that led a turn, oldest first. They are read one at a time."""
        return self._select("turn_id = task_id", session_id, last)

    def named(self, start: str, *, session_id: str | None = None) -> list[TaskRecord]:
        """The newest tasks with this id, or else with an id that begins so."""
        whole = list(self._select("task_id = :start", session_id, 100, start=start))
        begins = "substr(task_id, 1, length(:start)) = :start AND :start != ''"
        return whole or list(self._select(begins, session_id, 100, start=start))

    def find(self, name: str, *, session_id: str | None = None) -> TaskRecord:
        """By its id, the start of that, or `last`. A task that joined a turn stands for that turn.

        Raises JournalError.
        """
        found = self.named(name, session_id=session_id)
        if name == "last" and all(task.task_id != name for task in found):
            found = list(self.turns(session_id=session_id, last=1))
        turns = {(task.session_id, task.turn_id) for task in found}
        if not turns:
            raise JournalError(f"there is no task {name!r:.80} in the journal")
        if len(turns) > 1:
            advice = "give more of it, or --session"
            raise JournalError(f"{len(turns)} tasks match {name!r:.80}: {advice}")
        leads = self.named(found[0].turn_id, session_id=found[0].session_id)
        return next((task for task in leads if task.task_id == found[0].turn_id), found[0])

    def whole(self, task: TaskRecord) -> TaskRecord:
        """With its calls, its events and the tasks that joined it."""
        query = "SELECT * FROM tasks WHERE session_id = ? AND turn_id = ? AND task_id != turn_id"
        joined = tuple(map(_task, self._db.execute(query, [task.session_id, task.task_id])))
        events = tuple(self.events(task))
        # The task's row has no usage before its end, and none in the first format.
        usage = sum((event.usage for event in events if event.kind == "model"), Usage())
        calls = tuple(self.calls(task))
        remarks = sorted(_remarks(joined, events), key=lambda remark: remark.time)
        task = replace(task, joined=joined, calls=calls, events=events, usage=usage)
        return replace(task, remarks=tuple(remarks), call_count=len(calls))

    def _select(
        self, condition: str, session_id: str | None, last: int | None, **values: str
    ) -> Iterator[TaskRecord]:
        rows = f"FROM tasks WHERE (:session IS NULL OR session_id = :session) AND {condition}"
        first = f"SELECT min(id) FROM (SELECT id {rows} ORDER BY id DESC LIMIT :last)"
        given = {"session": session_id, "last": -1 if last is None else last, **values}
        return map(
            _task, self._db.execute(f"SELECT * {rows} AND id >= ({first}) ORDER BY id", given)
        )

    def calls(self, task: TaskRecord) -> list[CallRecord]:
        return [read_call(row) for row in calls_of(self._db, task.session_id, task.task_id)]

    def events(self, task: TaskRecord) -> list[TaskEvent]:
        rows = self._db.execute(
            "SELECT time, kind, body FROM happenings"
            " WHERE session_id = ? AND task_id = ? ORDER BY id",
            [task.session_id, task.task_id],
        )
        return [_event(*row) for row in rows]

    def tools(self, task: TaskRecord) -> list[JsonObject] | None:
        """What its planner was offered, as MCP tools. None if that was not stored."""
        if not self._has_table("tool_lists"):
            return None
        row = self._db.execute(
            "SELECT body FROM tool_lists, tasks WHERE digest = tools"
            " AND session_id = ? AND task_id = ?",
            [task.session_id, task.task_id],
        ).fetchone()
        return json.loads(row[0]) if row else None

    def kept(self, key: str) -> Any:
        """A value of the pilot's own, such as the saved routines. None if there is none."""
        if not self._has_table("kept"):
            return None
        row = self._db.execute("SELECT value FROM kept WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def _has_table(self, name: str) -> bool:
        """A journal of the first format lacks some."""
        return bool(
            self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone()
        )

    def image(self, shown: TaskEvent) -> Image | None:
        """The picture of an `image` event, unless the size cap has deleted it."""
        return read_image(self._db, dict(shown.facts))

    def jpeg(self, picture_id: str) -> bytes | None:
        """The picture of a remark, unless the size cap has deleted it."""
        row = self._db.execute("SELECT jpeg FROM frames WHERE digest = ?", [picture_id]).fetchone()
        return bytes(row[0]) if row else None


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
            db.execute("BEGIN")  # so that all that is read is of one moment
            yield JournalReader(db)
    except (sqlite3.Error, PermissionError) as error:
        advice = f". {HOW_TO_RESCUE}" if type(error) is sqlite3.DatabaseError else ""
        raise JournalError(f"the journal {path} cannot be read: {error}{advice}") from error


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("_", " ")


def _remarks(joined: Sequence[TaskRecord], events: Sequence[TaskEvent]) -> Iterator[Remark]:
    for said in joined:
        if said.text:
            yield Remark(said.accepted, RemarkKind.SAID, said.given_by, said.text)
    for event in events:
        fact = event.facts.get
        if event.kind == "image":
            yield Remark(event.time, RemarkKind.PICTURE, "", fact("label", ""), fact("digest", ""))
        elif event.kind in ("allowed", "refused", "cleared", "notice"):
            about = fact("by", ""), fact("text", ""), fact("call_id", "")
            yield Remark(event.time, RemarkKind(event.kind), *about)


def _event(time: float, kind: str, body: str) -> TaskEvent:
    try:
        return TaskEvent(time, kind, dict(json.loads(body)))
    except DAMAGE:
        return TaskEvent(time, "notice", {"text": f"this {kind} entry is damaged"})


def _usage(stored: str | None) -> Usage:
    try:
        return Usage(**json.loads(stored or "{}"))
    except DAMAGE:
        return Usage()


def _task(row: sqlite3.Row) -> TaskRecord:
    added = dict(row)  # format 1 has no verdict and no usage
    error = ErrorCode(row["error"] or "none")
    verdict = Verdict(added.get("verdict") or Verdict.of(error))
    return TaskRecord(
        task_id=row["task_id"],
        session_id=row["session_id"],
        turn_id=row["turn_id"],
        source=Source(row["source"]),
        text=row["text"],
        accepted=row["accepted"],
        finished=row["finished"] or 0.0,
        state=State(row["state"] or "active"),
        error=error,
        message=row["message"] or "",
        final_text=row["final_text"] or "",
        verdict=None if row["finished"] is None else verdict,
        usage=_usage(added.get("usage")),
        given_by=added.get("given_by") or "",
        number=row["id"],
    )
