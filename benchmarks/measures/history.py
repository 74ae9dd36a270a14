"""The time and memory of `history --html`, as the journal grows. One real task is copied."""

from __future__ import annotations

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from benchmarks.rig.bench import Bench
from benchmarks.rig.rounds import Series, time_task
from benchmarks.rig.table import Table, at_most
from benchmarks.rig.tools import INSTANT_WRITE
from robonix_pilot.journal.schema import FILE_NAME

# A child's peak starts at its parent's size, so a small parent stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(bench: Bench) -> list[Table]:
    (pilot := bench.pilot()).wait_until_ready()
    time_task(bench.model, Series(pilot.run, INSTANT_WRITE), 3)
    pilot.close()
    command = [sys.executable, "-m", "robonix_pilot", "history", f"--state-dir={pilot.state_dir}"]
    rows, sizes, made = [], [], 1
    for count in (bench.size(1000, 5), bench.size(10_000, 10)):
        with closing(sqlite3.connect(pilot.state_dir / FILE_NAME)) as db, db:
            for table in ("tasks", "calls", "happenings"):
                copy_rows(db, table, range(made, count))
        made, began = count, time.monotonic()
        report = [*command, f"--last={count}", f"--html={pilot.state_dir}/r.html"]
        ran = subprocess.run(
            [sys.executable, "-c", PEAK, *report], stdout=subprocess.PIPE, check=False
        )
        if ran.returncode:
            raise RuntimeError("the report failed")
        sizes.append(int(ran.stdout) / 1000)
        rows.append([f"{count:,}", f"{time.monotonic() - began:.1f} s", f"{sizes[-1]:.0f} MB"])
    target = at_most("the memory for ten times the tasks", sizes[1] / sizes[0], 1.2)
    return [Table("The history report", ["Tasks", "Time", "Peak memory"], rows, [target])]


def copy_rows(db: sqlite3.Connection, table: str, numbers: range) -> None:
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
    values = [f"{name} || ?1" if name in ("session_id", "call_id") else name for name in names]
    first = "SELECT session_id FROM tasks ORDER BY id LIMIT 1"
    copy = f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(values)} FROM {table}"
    db.executemany(f"{copy} WHERE session_id = ({first})", zip(numbers))
