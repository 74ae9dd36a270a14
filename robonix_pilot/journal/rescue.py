"""Finds the damage in a journal, and saves what can still be read."""

from __future__ import annotations

import fcntl
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from robonix_pilot.core.storage import JournalError
from robonix_pilot.journal.schema import FILE_NAME, LOCK_NAME, migrate

_JSON_COLUMNS = {
    "messages": "body",
    "happenings": "body",
    "open_batches": "call_ids",
    "tool_lists": "body",
    "kept": "value",
    "queue": "task",
}
_MAX_MISSES = 100_000  # unreadable rows in a row, after which a table is given up


def find_damage(state_dir: Path) -> list[str]:
    """Each fault in words. It changes nothing, and may run beside a pilot."""
    path = state_dir.absolute() / FILE_NAME
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            found = [text for (text,) in db.execute("PRAGMA quick_check(3)") if text != "ok"]
            for table in sorted(_JSON_COLUMNS.keys() & _tables(db)):
                query = f"SELECT count(*) FROM {table} WHERE NOT json_valid({_JSON_COLUMNS[table]})"
                if count := db.execute(query).fetchone()[0]:
                    found.append(f"{count} of its {table} are not valid JSON")
            return [" ".join(text.split()) for text in found]
    except sqlite3.Error as error:
        return [str(error)]


def rescue(state_dir: Path) -> str:
    """Put a new journal in place of the old, which is kept. Raises JournalError."""
    path, new = state_dir / FILE_NAME, state_dir / f"{FILE_NAME}.new"
    old = path.with_name(f"{FILE_NAME}.damaged-{time.strftime('%Y%m%d-%H%M%S')}")
    try:
        if not path.exists():
            raise JournalError(f"there is no journal in {state_dir}")
        with (state_dir / LOCK_NAME).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            new.unlink(missing_ok=True)
            new.touch(mode=0o600)
            with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(new)) as target:
                migrate(target, 0)
                with target:
                    saved = {table: _copy(source, target, table) for table in _tables(target)}
            for suffix in ("-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{path}{suffix}").rename(f"{old}{suffix}")
            old.hardlink_to(path)  # so that there is a journal at every moment
            new.replace(path)
    except BlockingIOError:
        raise JournalError(f"a pilot is using the journal in {state_dir}: stop it first") from None
    except (OSError, sqlite3.Error) as error:
        raise JournalError(f"the journal {path} cannot be rescued: {error}") from error
    counts = ", ".join(f"{saved[table]} {table}" for table in ("tasks", "calls", "messages"))
    return f"saved {counts}. The damaged file is now {old}. Check that the robot stands still"


def _tables(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def _copy(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> int:
    for row in _readable_rows(source, table):
        with suppress(sqlite3.Error):
            marks = ", ".join("?" * len(row))
            target.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
            )
    if column := _JSON_COLUMNS.get(table):
        target.execute(f"DELETE FROM {table} WHERE NOT json_valid({column})")
    return int(target.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[dict[str, object]]:
    """One query for each row, because a damaged page ends a query."""
    after, misses = 0, 0
    while misses < _MAX_MISSES:
        try:
            cursor = db.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ? LIMIT 1", [after])
            if (row := cursor.fetchone()) is None:
                return
        except sqlite3.Error as error:
            if "no such table" in str(error) or "not a database" in str(error):
                return
            after, misses = after + 1, misses + 1
            continue
        after, misses = max(row[0], after + 1), 0
        yield {
            column[0]: value for column, value in zip(cursor.description[1:], row[1:], strict=True)
        }
