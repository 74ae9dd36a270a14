"""The tasks that start by themselves, with no person there."""

from __future__ import annotations

TRIGGERS_SESSION = "routines"
LATER_PREFIX = "later-"  # of the id of a task that was set for later


def is_unattended(session_id: str, task_id: str) -> bool:
    """By their names, which an event and an old journal have too."""
    of_a_trigger = session_id.partition("/")[0] == TRIGGERS_SESSION
    return of_a_trigger or task_id.startswith(LATER_PREFIX)
