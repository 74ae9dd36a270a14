"""The journal's format. A change adds a migration here, and never edits a released one."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from robonix_pilot.core.storage import JournalError

FILE_NAME = "journal.sqlite3"
LOCK_NAME = "journal.lock"
HOW_TO_RESCUE = "To save what is left, stop the pilot and run `robonix-pilot history --rescue`"
APPLICATION_ID = 0x52625069  # "RbPi"

# MIGRATIONS[n] takes a journal from format n to format n + 1. Times are seconds since the epoch.
MIGRATIONS = (
    """
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        turn_id TEXT NOT NULL, source INTEGER NOT NULL, text TEXT NOT NULL, accepted REAL NOT NULL,
        finished REAL, state TEXT, error TEXT, message TEXT, final_text TEXT,
        waiting TEXT,  -- JSON: the call that waits for an operator
        UNIQUE (session_id, task_id));
    CREATE INDEX open_tasks ON tasks (id) WHERE finished IS NULL;

    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, call_id TEXT NOT NULL UNIQUE,
        session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        name TEXT NOT NULL, provider_id TEXT NOT NULL, contract_id TEXT NOT NULL,
        arguments TEXT NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL,
        started_early INTEGER NOT NULL, started REAL NOT NULL, finished REAL NOT NULL,
        told INTEGER NOT NULL DEFAULT 0);  -- its outcome is in the history
    CREATE INDEX calls_of_task ON calls (session_id, task_id);

    -- Written before a batch is sent, and deleted once it has been seen to end.
    CREATE TABLE open_batches (
        id INTEGER PRIMARY KEY, batch_id TEXT NOT NULL, session_id TEXT NOT NULL,
        task_id TEXT NOT NULL, round INTEGER NOT NULL, side_effects INTEGER NOT NULL,
        call_ids TEXT NOT NULL);

    -- A message with no position has been compacted or replaced.
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, position INTEGER,
        time REAL NOT NULL, body TEXT NOT NULL);
    CREATE UNIQUE INDEX histories ON messages (session_id, position) WHERE position IS NOT NULL;

    -- What else happened in a task: model requests, pictures shown, notices and waits.
    CREATE TABLE happenings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        time REAL NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX happenings_of_task ON happenings (session_id, task_id);

    -- Tasks with no id that were being sent over and over, so that a restart does not run them.
    CREATE TABLE repeating (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE);

    CREATE TABLE frames (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, jpeg BLOB NOT NULL);
    """,
    """
    ALTER TABLE tasks ADD COLUMN verdict TEXT;
    ALTER TABLE tasks ADD COLUMN usage TEXT;  -- JSON: tokens and cost
    ALTER TABLE tasks ADD COLUMN tools TEXT;  -- the digest of what the planner was offered
    CREATE INDEX tasks_of_turn ON tasks (session_id, turn_id);
    CREATE TABLE tool_lists (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, body TEXT NOT NULL);

    -- Saved routines, tasks that are set for later, and whether the triggers are paused.
    CREATE TABLE kept (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
    """
    -- Each task with no final status. `task` is what was asked, and `entry` is how it stands.
    CREATE TABLE queue (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, task_id TEXT NOT NULL,
        task TEXT NOT NULL, entry TEXT NOT NULL, UNIQUE (session_id, task_id));
    ALTER TABLE calls ADD COLUMN path TEXT;  -- its place among the task's calls
    ALTER TABLE calls ADD COLUMN value TEXT;  -- JSON: what a program got, if that is not `detail`
    ALTER TABLE calls ADD COLUMN goal TEXT;  -- in words
    ALTER TABLE tasks ADD COLUMN given_by TEXT;  -- the name of the token
    CREATE INDEX ended_turns ON tasks (finished) WHERE turn_id = task_id;

    -- The tasks for later move into the queue.
    WITH later AS (
        SELECT item.key AS position, item.value AS task
        FROM kept, json_each(iif(json_valid(kept.value), kept.value, '[]')) AS item
        WHERE kept.key = 'scheduled'),
    pause AS (SELECT count(*) AS paused FROM kept WHERE key = 'triggers_paused' AND value = 'true')
    INSERT OR IGNORE INTO queue (session_id, task_id, task, entry)
    SELECT json_extract(task, '$.session_id'), 'later-' || json_extract(task, '$.id'),
        json_patch(task, json_object('source', 2, 'when_busy', 'queue')),
        json_object(
            'priority', 0, 'standing', iif(json_extract(task, '$.automatic'), 0, 2),
            'position', position, 'accepted', 0, 'scheduled', json('true'), 'later', json(task),
            'hold', iif(paused, 'with_triggers', 'none'),
            'hold_cause', iif(paused, 'the triggers are paused', ''))
    FROM later, pause;
    DELETE FROM kept WHERE key = 'scheduled' AND json_valid(value);
    """,
)
FORMAT_VERSION = len(MIGRATIONS)


def format_of(db: sqlite3.Connection, path: Path) -> int:
    """Zero for an empty file. Raises JournalError for a file that this version must not touch."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    (application,) = db.execute("PRAGMA application_id").fetchone()
    empty = db.execute("SELECT 1 FROM sqlite_master").fetchone() is None
    if application != APPLICATION_ID and not empty:
        raise JournalError(f"{path} is not a robonix_pilot journal")
    if version > FORMAT_VERSION:
        raise JournalError(
            f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}:"
            " upgrade robonix_pilot, or choose another state_dir"
        )
    return int(version)


def migrate(db: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(
            f"BEGIN; {script}\nPRAGMA application_id = {APPLICATION_ID};"
            f" PRAGMA user_version = {number}; COMMIT;"
        )
