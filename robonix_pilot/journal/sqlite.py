"""The journal that a running pilot writes.

A commit goes to SQLite's write-ahead log, on the loop and with no fsync. It survives the death of
the process. Whatever waits for the disk, which is the fsync before a side effect and the
checkpoints, runs on a thread, so a slow card never delays an abort.

What only tells the course of a task waits a moment for the next commit. So a quick round makes two
commits: one before its call is sent, and one when that has ended.
"""

from __future__ import annotations

import asyncio
import fcntl
import json
import logging
import os
import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from robonix_pilot.core.events import CallChanged, Event, Finished, ImageShown, ModelCalled, Planned
from robonix_pilot.core.messages import Message
from robonix_pilot.core.status import Health, Level
from robonix_pilot.core.storage import JournalError, OpenBatch, OpenTask, QueueRecord, Waiting
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.journal import loading, size_cap, statements
from robonix_pilot.journal.schema import FILE_NAME, HOW_TO_RESCUE, LOCK_NAME, format_of, migrate
from robonix_pilot.journal.statements import Statement

WRITES_PER_CHECKPOINT = 400
CHECKPOINT_PASSES = 4
LINGER_S = 0.02

log = logging.getLogger(__name__)


class SqliteJournal:
    def __init__(self, state_dir: Path, max_bytes: int) -> None:
        self._path = state_dir / FILE_NAME
        self._max_bytes = max_bytes
        self._backlog: deque[list[Statement]] = deque()
        self._failure = ""
        self._writes = 0
        self._linger: asyncio.TimerHandle | None = None
        try:
            with ExitStack() as stack:
                self._db = self._open(state_dir, stack)
                self._disk = stack.enter_context(ThreadPoolExecutor(1, "journal"))
                self._resources = stack.pop_all()
        except BlockingIOError:
            raise JournalError(
                f"another pilot is using the journal in {state_dir}: give each its own state_dir"
            ) from None
        except (OSError, sqlite3.Error) as error:
            cause = "its disk is full" if _is_full(state_dir) else error
            advice = f". {HOW_TO_RESCUE}" if type(error) is sqlite3.DatabaseError else ""
            raise JournalError(
                f"the journal {self._path} cannot be opened: {cause}{advice}"
            ) from error

    def _open(self, state_dir: Path, stack: ExitStack) -> sqlite3.Connection:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(state_dir / LOCK_NAME, os.O_CREAT | os.O_RDWR, 0o600)
        stack.callback(os.close, lock)
        _take_lock(lock)
        self._lock = lock
        self.lost_changes = self._marked = os.fstat(lock).st_size > 0
        if not self._path.exists():
            self._path.touch(mode=0o600)  # SQLite gives its side files the same mode
        db = stack.enter_context(closing(sqlite3.connect(self._path, timeout=2)))
        db.row_factory = sqlite3.Row
        version = format_of(db, self._path)
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            " PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 16000000;"
        )
        migrate(db, version)
        db.execute("PRAGMA busy_timeout = 0")  # a locked write goes to the backlog at once
        return db

    def close(self) -> None:
        self._flush()
        self._resources.close()

    def health(self) -> Sequence[Health]:
        self._flush()
        if self._backlog:
            return [Health("journal", Level.ERROR, self._failure_message())]
        return [Health("journal", Level.OK, f"writing to {self._path}")]

    @property
    def backlog(self) -> int:
        self._flush()
        return len(self._backlog)

    async def sync(self) -> None:
        if self.backlog:
            raise JournalError(self._failure_message())
        try:
            await asyncio.get_running_loop().run_in_executor(self._disk, self._sync_log)
        except OSError as error:
            raise JournalError(f"the journal {self._path} cannot be synced: {error}") from error

    def record(self, event: Event) -> None:
        may_wait = isinstance(event.body, ModelCalled | Planned | CallChanged)
        self._write(statements.for_event(event), may_wait=may_wait)
        if isinstance(event.body, Finished) and event.body.result.error is ErrorCode.ABORTED:
            self._mark_if_behind()
        if isinstance(event.body, Finished | ImageShown) and not self._backlog:
            with suppress(sqlite3.Error):  # the next write reports it
                size_cap.trim(self._db, self._max_bytes)

    def store(
        self, session_id: str, messages: Mapping[int, Message], retire_below: int | None = None
    ) -> None:
        self._write(statements.for_messages(session_id, messages, retire_below), may_wait=True)

    def forget(self, session_id: str) -> None:
        self._write(statements.for_messages(session_id, {}, retire_below=2**62))

    def set_waiting(self, session_id: str, task_id: str, waiting: Waiting | None) -> None:
        stored = waiting and json.dumps({**vars(waiting), "kind": waiting.kind.value})
        sql = "UPDATE tasks SET waiting = ? WHERE session_id = ? AND task_id = ?"
        self._write([(sql, (stored, session_id, task_id))])
        self._mark_if_behind()

    def enqueue(self, record: QueueRecord) -> None:
        self._write(statements.for_enqueuing(record), may_wait=True)

    def update_queued(self, record: QueueRecord, *, urgent: bool) -> None:
        self._write(statements.for_queue_change(record), may_wait=not urgent)
        if urgent:
            self._mark_if_behind()

    def queued(self) -> Sequence[QueueRecord]:
        with self._reading("the queue"):
            return loading.queued(self._db)

    def open_batch(self, task_id: str, batch: OpenBatch) -> None:
        self._write(statements.for_opening(task_id, batch))

    def close_batch(self, batch_id: str, note: str = "", cleared_by: str | None = None) -> None:
        self._write(statements.for_closing(batch_id, note, cleared_by))

    def keep(self, key: str, value: object) -> None:
        self._write([("REPLACE INTO kept VALUES (?, ?)", (key, json.dumps(value)))])
        self._mark_if_behind()

    def kept(self, key: str) -> Any:
        with self._reading(f"the entry '{key}'"):
            row = self._db.execute("SELECT value FROM kept WHERE key = ?", [key]).fetchone()
            return row and json.loads(row[0])

    def note_repeating(self, digest: str) -> None:
        self._write(statements.for_repeating(digest))

    def take_repeating(self) -> Sequence[str]:
        with self._reading("the repeated tasks"):
            digests = [digest for (digest,) in self._db.execute("SELECT digest FROM repeating")]
        self._write([("DELETE FROM repeating", ())])
        return digests

    def knows(self, session_id: str, task_id: str) -> bool:
        query = "SELECT 1 FROM tasks WHERE session_id = ? AND task_id = ?"
        try:
            return self._db.execute(query, [session_id, task_id]).fetchone() is not None
        except sqlite3.Error:
            return False  # its writes will fail too, so the task cannot move the robot

    def history(self, session_id: str) -> tuple[int, list[Message]]:
        with self._reading(f"session {session_id}"):
            return loading.history(self._db, session_id)

    def open_batches(self) -> Sequence[OpenBatch]:
        with self._reading("the calls in flight"):
            return loading.open_batches(self._db)

    def open_tasks(self) -> Sequence[OpenTask]:
        with self._reading("the open tasks"):
            return loading.open_tasks(self._db)

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        self._flush()
        try:
            yield
        except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
            raise JournalError(
                f"{what} in {self._path} cannot be read: {error}. {HOW_TO_RESCUE}"
            ) from error

    def _write(self, transaction: Iterable[Statement], *, may_wait: bool = False) -> None:
        if listed := list(transaction):
            self._backlog.append(listed)
            if may_wait:
                self._flush_soon()
            else:
                self._flush()

    def _flush_soon(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # nothing would come back to it
            self._flush()
        else:
            self._linger = self._linger or loop.call_later(LINGER_S, self._flush)

    def _flush(self) -> None:
        if self._linger:
            self._linger.cancel()
            self._linger = None
        # A long backlog must not be written again and again to a disk that is still full.
        singly = bool(self._failure)
        while self._backlog:
            count = 1 if singly else len(self._backlog)
            try:
                with self._db:
                    for sql, values in chain.from_iterable(islice(self._backlog, count)):
                        self._db.execute(sql, values)
            except sqlite3.Error as error:
                failed_before, self._failure = self._failure, str(error)
                if not failed_before:
                    log.error("%s", self._failure_message())
                return
            except (ValueError, OverflowError):
                # One record can never be written, and must not block the rest.
                if count > 1:
                    singly = True
                    continue
                log.exception("a record was left out of the journal")
            self._drop_written(count)
        if self._failure:
            self._failure = ""
            self._mark_if_behind()
            log.warning("the journal can be written again, and has caught up")

    def _drop_written(self, count: int) -> None:
        for _ in range(count):
            self._backlog.popleft()
            self._writes += 1
            if self._writes % WRITES_PER_CHECKPOINT == 0:
                self._disk.submit(self._checkpoint)

    def _mark_if_behind(self) -> None:
        """The lock file's length tells the next process. Setting that needs no room on the disk."""
        if self._marked != (behind := bool(self._backlog)):
            with suppress(OSError):
                os.ftruncate(self._lock, int(behind))
                self._marked = behind

    def _failure_message(self) -> str:
        return (
            f"the journal {self._path} cannot be written ({self._failure}), so nothing with side"
            " effects is sent. Check its disk"
        )

    def _sync_log(self) -> None:
        # Only the log: closing a descriptor of the database itself would drop SQLite's locks.
        wal = os.open(f"{self._path}-wal", os.O_RDONLY)
        try:
            os.fdatasync(wal)
        finally:
            os.close(wal)

    def _checkpoint(self) -> None:
        """If a checkpoint fails, the next one does its work.

        The log starts again from its beginning only if no write came during the last pass. Until
        then it grows, and a file that grows is slower to sync.
        """
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._path)) as db:
            for _ in range(CHECKPOINT_PASSES):
                writes = self._writes
                db.execute("PRAGMA wal_checkpoint(PASSIVE)")
                if writes == self._writes:
                    break


def _take_lock(descriptor: int) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        time.sleep(0.2)  # a command that looks for running pilots holds it for an instant
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_full(folder: Path) -> bool:
    """SQLite calls a full disk an I/O error when it cannot make its side files."""
    return folder.is_dir() and shutil.disk_usage(folder).free < 65_536
