"""When an entry may start, beside those that have started."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.commands import Maintain
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.storage import Hold


def has_room(entry: Entry, started: Sequence[Entry], limit: int) -> bool:
    """Tasks that only wait for a part must not keep out one that could pause them."""
    return len(started) < limit or (len(started) < 2 * limit and entry.outranks(started[-1]))


def is_its_turn(entry: Entry, started: Sequence[Entry]) -> bool:
    """A person's task waits for those of its session, and a trigger's waits for any task."""
    task = entry.task
    rivals = [one for one in started if task.firing or one.task.session_id == task.session_id]
    if isinstance(task.command, Maintain):  # it needs the conversation to itself
        return not rivals
    return all(one.record.hold is not Hold.NONE or _goes_before(entry, one) for one in rivals)


def _goes_before(entry: Entry, other: Entry) -> bool:
    return entry.outranks(other) or (entry.moved and entry.order < other.order)
