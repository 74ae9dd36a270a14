"""Makes it known when a task has waited for too long, so that none starves unseen."""

from __future__ import annotations

import asyncio

from robonix_pilot.core.events import Notice, Overdue
from robonix_pilot.core.queue.queue import Queue
from robonix_pilot.core.status import Health, Level
from robonix_pilot.core.storage import Hold

LOOKS_PER_LIMIT = 10
HOW_TO_SEE = "`robonix-pilot queue` lists them"


async def report_overdue(queue: Queue, limit_s: float) -> None:
    while True:
        await asyncio.sleep(limit_s / LOOKS_PER_LIMIT)
        for entry in list(queue):
            in_line = entry.record.hold is Hold.NONE and not entry.record.scheduled
            if in_line and not entry.overdue and entry.waiting_s > limit_s:
                entry.overdue = True
                text = f"it has waited for over {limit_s:g} s. {entry.whole_reason}".rstrip(". ")
                entry.submission.emit(Notice(text))
                entry.submission.emit(Overdue(text))


def count_unattended(queue: Queue) -> tuple[int, int]:
    """How many tasks are held, and how many are overdue."""
    held = sum(entry.record.hold is Hold.HELD for entry in queue)
    return held, sum(entry.overdue for entry in queue)


def queue_health(queue: Queue) -> Health:
    held, overdue = count_unattended(queue)
    warnings = [f"held until an operator resumes them: {held}"] * bool(held)
    warnings += [f"waiting for too long: {overdue}"] * bool(overdue)
    if warnings:
        return Health("queue", Level.WARN, f"Tasks {'; '.join(warnings)}. {HOW_TO_SEE}")
    return Health("queue", Level.OK, f"tasks in the queue: {len(queue)}")
