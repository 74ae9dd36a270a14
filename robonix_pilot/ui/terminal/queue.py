"""Lists and changes the queue."""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any

from robonix_pilot.core.status import PAUSED, QueueEntry
from robonix_pilot.ui.records import json_line
from robonix_pilot.ui.terminal.ending import Exit
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import QUEUE_STATES, brief

_HEAD = ("ID", "STATE", "PRIORITY", "SESSION", "TASK")
_TEXT_CHARS = 80


async def show(target: PilotAddress, *, as_json: bool) -> Exit:
    async with target.client() as client:
        entries, status = await client.queue(), await client.status()
    if as_json:
        lines = [json_line(asdict(entry)) for entry in entries]
    else:
        lines = _table(entries) if entries else ["the queue is empty"]
        lines += [PAUSED] * status.triggers_paused
    if lines:
        make_console().out("\n".join(lines))
    return Exit.SUCCEEDED


async def change(target: PilotAddress, **action: Any) -> Exit:
    async with target.client() as client:
        make_console().print(brief(await client.manage_queue(**action), 2000))
    return Exit.SUCCEEDED


def _table(entries: list[QueueEntry]) -> list[str]:
    rows = [_HEAD, *map(_row, entries)]
    widths = [max(len(row[column]) for row in rows) for column in range(len(_HEAD) - 1)]
    return ["  ".join([*map(str.ljust, row, widths), row[-1]]) for row in rows]


def _row(entry: QueueEntry) -> tuple[str, ...]:
    notes = [time.strftime("at %Y-%m-%d %H:%M:%S", time.localtime(entry.due))] * bool(entry.due)
    notes += ["overdue"] * entry.overdue + [brief(entry.reason)] * bool(entry.reason)
    text = brief(entry.text, _TEXT_CHARS) + (f"  ({'; '.join(notes)})" if notes else "")
    state = QUEUE_STATES[entry.state].words.lower()
    return brief(entry.task_id), state, str(entry.priority), brief(entry.session_id), text
