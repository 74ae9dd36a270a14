"""The tasks that start by themselves, with no person there."""

from __future__ import annotations

TRIGGERS_SESSION = "routines"
LATER_PREFIX = "later-"  # of the id of a task that was set for later


def is_unattended(session_id: str, task_id: str) -> bool:
    """By their names, which an event and an old journal have too."""
    return session_id == TRIGGERS_SESSION or task_id.startswith(LATER_PREFIX)
