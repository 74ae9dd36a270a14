"""What the executor must still know after a crash: its plans, and the calls not seen to end."""

from __future__ import annotations

import json
import logging
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.core.capability import JsonObject

log = logging.getLogger(__name__)

MAX_PLANS = 10_000

# Without a sync at each commit a write takes microseconds, and still outlives the process.
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS plans (id TEXT PRIMARY KEY, received INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS calls (
    plan TEXT, node INTEGER, provider TEXT, contract TEXT, note TEXT, PRIMARY KEY (plan, node)
);
COMMIT;
"""


class StoreError(Exception):
    """The state cannot be read or written; the message is one line."""


@dataclass(frozen=True)
class OpenCall:
    plan_id: str
    node: int
    provider_id: str
    contract_id: str
    note: JsonObject


class Store:
    """One process holds it at a time; the next waits for `lock_wait_s`."""

    def __init__(self, folder: Path, lock_wait_s: float = 10, max_plans: int = MAX_PLANS) -> None:
        self._path = folder / "executor.sqlite3"
        self._max_plans = max_plans
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, timeout=lock_wait_s, isolation_level=None)
            self._db.executescript(_SCHEMA)
            rows = self._db.execute("SELECT id, received FROM plans ORDER BY rowid")
            self._plans = {plan_id: bool(received) for plan_id, received in rows}
        except (OSError, sqlite3.Error) as error:
            cause = "another executor is using it" if "locked" in str(error) else error
            raise StoreError(f"cannot open {self._path}: {cause}") from None

    def close(self) -> None:
        self._db.close()

    def received(self, plan_id: str) -> bool:
        return self._plans.get(plan_id, False)

    def cancelled_early(self, plan_id: str) -> bool:
        """Whether the plan was cancelled before it arrived."""
        return self._plans.get(plan_id) is False

    def add_plan(self, plan_id: str, *, received: bool) -> None:
        """Raises StoreError, after which this process still remembers the plan."""
        self._plans[plan_id] = received
        if len(self._plans) > self._max_plans:
            oldest = next(iter(self._plans))
            del self._plans[oldest]
            self._write("DELETE FROM plans WHERE id = ?", oldest)
        self._write("REPLACE INTO plans VALUES (?, ?)", plan_id, received)

    def open_call(self, call: OpenCall) -> None:
        row = (call.plan_id, call.node, call.provider_id, call.contract_id, json.dumps(call.note))
        self._write("REPLACE INTO calls VALUES (?, ?, ?, ?, ?)", *row)

    def close_call(self, plan_id: str, node: int) -> None:
        try:
            self._write("DELETE FROM calls WHERE plan = ? AND node = ?", plan_id, node)
        except StoreError as error:
            log.warning("%s", error)  # the worst that follows is one more cancel after a restart

    def open_calls(self) -> list[OpenCall]:
        rows = self._db.execute("SELECT plan, node, provider, contract, note FROM calls")
        return [OpenCall(row[0], row[1], row[2], row[3], json.loads(row[4])) for row in rows]

    def _write(self, statement: str, *values: object) -> None:
        try:
            self._db.execute(statement, values)
        except sqlite3.Error as error:
            raise StoreError(f"cannot write {self._path}: {error}") from None
