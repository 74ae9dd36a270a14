"""Keeping the journal within its size: old pictures go first, then the oldest ended tasks."""

from __future__ import annotations

import sqlite3

STEPS_AT_ONCE = 4  # this runs on the loop, so a large excess is worked off over several tasks
FRAMES_A_STEP = 256
TASKS_A_STEP = 8
SPARE_BYTES = 16_384  # only whole pages become free


def used_bytes(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def trim(db: sqlite3.Connection, max_bytes: int) -> None:
    for _ in range(STEPS_AT_ONCE):
        if (excess := used_bytes(db) - max_bytes) <= 0:
            return
        with db:
            if not _drop_oldest_frames(db, excess):
                _drop_oldest_tasks(db)


def _drop_oldest_frames(db: sqlite3.Connection, excess: int) -> bool:
    """False if there is none."""
    oldest = "SELECT id, length(jpeg) FROM frames ORDER BY id LIMIT ?"
    frames = db.execute(oldest, [FRAMES_A_STEP]).fetchall()
    excess += SPARE_BYTES
    for frame_id, size in frames:
        if excess > 0:
            db.execute("DELETE FROM frames WHERE id = ?", [frame_id])
        excess -= size
    return bool(frames)


def _drop_oldest_tasks(db: sqlite3.Connection) -> None:
    """A task with an unconfirmed call stays. A session's history goes with its last task."""
    tasks = db.execute(
        "SELECT session_id, task_id, finished FROM tasks WHERE finished IS NOT NULL"
        " AND (session_id, task_id) NOT IN (SELECT session_id, task_id FROM open_batches)"
        " ORDER BY id LIMIT ?",
        [TASKS_A_STEP],
    ).fetchall()
    for session_id, task_id, _ in tasks:
        for table in ("tasks", "calls", "happenings"):
            where = "WHERE session_id = ? AND task_id = ?"
            db.execute(f"DELETE FROM {table} {where}", [session_id, task_id])
        db.execute(
            "DELETE FROM messages WHERE session_id = :id AND position IS NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM tasks WHERE session_id = :id)",
            {"id": session_id},
        )
    if tasks:
        # Ids follow time, so this reads only the old end of the table.
        newer = db.execute("SELECT id FROM messages WHERE time > ? ORDER BY id", [tasks[-1][2]])
        (bound,) = newer.fetchone() or (2**62,)
        newer.close()
        db.execute("DELETE FROM messages WHERE position IS NULL AND id < ?", [bound])
