"""What the robot has seen: what, where, when, how sure, and a small picture."""

from __future__ import annotations

import asyncio
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from robonix_pilot.core.waits import Notifier
from robonix_pilot.executor.errors import LookupFailedError

T = TypeVar("T")
FILE_NAME = "sightings.sqlite3"
MAX_SIGHTINGS = 100_000
MAX_PICTURES = 5_000  # about 15 MB
SAME_THING_M = 0.5
GONE_AFTER_MISSES = 3
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, words TEXT, what TEXT, x REAL, y REAL, z REAL, frame TEXT,
    from_x REAL, from_y REAL, seen REAL, score REAL, misses INTEGER
);
CREATE INDEX IF NOT EXISTS by_time ON sightings (seen, words, x, y, frame);
CREATE INDEX IF NOT EXISTS by_place ON sightings (x, y);
CREATE TABLE IF NOT EXISTS pictures (
    id INTEGER PRIMARY KEY, jpeg BLOB,
    sighting INTEGER UNIQUE REFERENCES sightings ON DELETE CASCADE
);
"""
_WHAT = {"type": "string", "minLength": 1, "maxLength": 100, "description": "a noun"}
WHAT_SCHEMA = {
    "type": "object",
    "properties": {"what": _WHAT},
    "required": ["what"],
    "additionalProperties": False,
}
_NO_SPACES = re.compile(r"([\u3040-\u30ff\u3400-\u9fff])")  # scripts where each sign is a word


@dataclass(frozen=True)
class Sighting:
    what: str
    x: float
    y: float
    z: float
    frame: str
    from_x: float  # where the camera was
    from_y: float
    seen: float  # seconds since the epoch
    score: float
    misses: int = 0  # how often its spot has since been in view without it
    id: int = 0

    @property
    def gone(self) -> bool:
        return self.misses >= GONE_AFTER_MISSES


@dataclass(frozen=True)
class Area:
    x: float
    y: float
    frame: str
    radius_m: float


def words_of(name: str) -> str:
    plain = _NO_SPACES.sub(r" \1 ", unicodedata.normalize("NFKC", name).casefold())
    return " " + " ".join(re.findall(r"[^\W_]+", plain)) + " "


def names_match(one: str, other: str) -> bool:
    """ "bag" matches "my bag" and "red bag". "red bag" does not match "blue bag"."""
    first, second = words_of(one), words_of(other)
    return bool(first.strip() and second.strip()) and (first in second or second in first)


_COLUMNS = [field.name for field in fields(Sighting)]


class Sightings:
    """SQLite runs on a thread of its own. Each method raises LookupFailedError."""

    def __init__(self, path: Path, limit: int = MAX_SIGHTINGS) -> None:
        self.changed = Notifier()
        self._path = path
        self._limit = limit
        self._thread = ThreadPoolExecutor(1, "sightings")
        self._db: sqlite3.Connection | None = None

    async def add(self, new: Sighting, jpeg: bytes = b"", apart_from: Sequence[int] = ()) -> int:
        """It replaces the nearest sighting of the same thing, but for those `apart_from` it."""
        near = await self.find(area=Area(new.x, new.y, new.frame, SAME_THING_M), limit=100)
        same = [
            s for s in near if words_of(s.what) == words_of(new.what) and s.id not in apart_from
        ]
        old = min(same, key=lambda s: (s.x - new.x) ** 2 + (s.y - new.y) ** 2, default=None)
        row = {**vars(new), "id": old.id if old else None, "words": words_of(new.what)}

        def write(db: sqlite3.Connection) -> int:
            values = ", ".join(f":{name}" for name in row)
            added = db.execute(
                f"REPLACE INTO sightings ({', '.join(row)}) VALUES ({values})", row
            ).lastrowid
            newest = db.execute(
                "REPLACE INTO pictures VALUES (NULL, ?, ?)", (jpeg, added)
            ).lastrowid
            if (newest or 0) % 100 == 0:
                oldest = "SELECT id FROM pictures ORDER BY id DESC LIMIT -1 OFFSET ?"
                db.execute(f"DELETE FROM pictures WHERE id IN ({oldest})", (MAX_PICTURES,))
            if not old and (added or 0) > self._limit:
                too_many = "max(0, (SELECT count(*) FROM sightings) - ?)"
                oldest = f"SELECT id FROM sightings ORDER BY seen LIMIT {too_many}"
                db.execute(f"DELETE FROM sightings WHERE id IN ({oldest})", (self._limit,))
            return added or 0

        return await self._change(write)

    async def miss(self, sighting: Sighting, misses: int) -> None:
        statement = "UPDATE sightings SET misses = misses + ? WHERE id = ?"
        await self._change(lambda db: db.execute(statement, (misses, sighting.id)).rowcount)

    async def erase(self, ids: Sequence[int] | None) -> int:
        """None erases all. Returns how many there were."""
        if ids is None:
            return await self._change(lambda db: db.execute("DELETE FROM sightings").rowcount)
        statement = "DELETE FROM sightings WHERE id = ?"
        return await self._change(lambda db: db.executemany(statement, zip(ids)).rowcount)

    async def find(
        self,
        what: str = "",
        area: Area | None = None,
        since: float = 0.0,
        until: float = float("inf"),
        limit: int = 10,
    ) -> list[Sighting]:
        """The newest first."""
        values: dict[str, Any] = {
            "words": words_of(what),
            "since": since,
            "until": until,
            "limit": limit,
        }
        # The plus keeps SQLite from the index by time, where the one by place is better.
        seen = "+seen" if area else "seen"
        tests = [f"{seen} BETWEEN :since AND :until"]
        if what:
            tests.append("(instr(words, :words) OR instr(:words, words))")
        if area:
            values |= vars(area)
            tests.append("x BETWEEN :x - :radius_m AND :x + :radius_m AND frame = :frame")
            tests.append("(x - :x) * (x - :x) + (y - :y) * (y - :y) <= :radius_m * :radius_m")
        query = f"SELECT {', '.join(_COLUMNS)} FROM sightings WHERE {' AND '.join(tests)}"
        query += f" ORDER BY {seen} DESC LIMIT :limit"
        return await self._run(lambda db: [Sighting(*row) for row in db.execute(query, values)])

    async def latest(self, what: str) -> Sighting:
        """The one to go to. Raises LookupFailedError also if there is none."""
        found = await self.find(what)
        if not (there := [one for one in found if not one.gone]):
            raise LookupFailedError(
                f"the {what} is gone from where it was seen"
                if found
                else f"no {what} has been seen; locate it first"
            )
        # One look can find several, and then the surest is the one that `locate` answered with.
        return max((one for one in there if there[0].seen - one.seen < 1), key=lambda s: s.score)

    async def pictures(self, sightings: Sequence[Sighting]) -> dict[int, bytes]:
        query = "SELECT sighting, jpeg FROM pictures WHERE sighting = ?"
        return await self._run(
            lambda db: dict(row for one in sightings for row in db.execute(query, (one.id,)))
        )

    def close(self) -> None:
        self._thread.submit(lambda: self._db.close() if self._db else None)
        self._thread.shutdown()

    async def _change(self, work: Callable[[sqlite3.Connection], int]) -> int:
        result = await self._run(work)
        self.changed.notify()
        return result

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def run() -> T:
            if self._db is None:
                opened = sqlite3.connect(self._path)
                opened.executescript(_SCHEMA)
                self._db = opened
            with self._db:
                return work(self._db)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, run)
        except sqlite3.Error as error:
            raise LookupFailedError(f"cannot use {self._path}: {error}") from None
