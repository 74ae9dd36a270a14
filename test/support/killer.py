"""Loaded into a pilot as a hook: the task `kill-N` dies by SIGKILL after its Nth journal write."""

import os
import signal

from robonix_pilot.core.events import Accepted, Admission
from robonix_pilot.core.hooks import Hook
from robonix_pilot.journal.sqlite import SqliteJournal


def make():
    record, write = SqliteJournal.record, SqliteJournal._write
    left = None

    def arming(journal, event):
        nonlocal left
        if isinstance(event.body, Accepted) and event.body.admission is Admission.STARTED:
            left = int(event.task_id[5:]) if event.task_id.startswith("kill-") else None
        record(journal, event)

    def counting(journal, statements, **how):
        nonlocal left
        statements = list(statements)
        write(journal, statements, **how)
        if statements and left is not None and (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    SqliteJournal.record, SqliteJournal._write = arming, counting
    return Hook()
