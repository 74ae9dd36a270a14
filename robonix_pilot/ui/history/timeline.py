"""A past task, as a row of entries in time. The terminal and the report both show this."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.task_record import Remark, RemarkKind, TaskEvent, TaskRecord
from robonix_pilot.core.tasks import State
from robonix_pilot.ui.wording import CALLS, Tone, result_words, signature, tokens

_DECISIONS = {
    RemarkKind.ALLOWED: "allowed {call}",
    RemarkKind.REFUSED: "refused {call}",
    RemarkKind.CLEARED: "cleared the unconfirmed stop",
}


@dataclass(frozen=True)
class TimelineEntry:
    start: float
    label: str
    tone: Tone
    text: str
    detail: str = ""
    duration_s: float = 0.0


def timeline(task: TaskRecord) -> list[TimelineEntry]:
    said = [task, *(other for other in task.joined if other.text)]
    entries = [
        TimelineEntry(one.accepted, one.given_by or "you", Tone.PERSON, one.text) for one in said
    ]
    entries += [_call(record, task.end) for record in task.calls]
    entries += [_decision(one, task) for one in task.remarks if one.kind in _DECISIONS]
    entries += [entry for event in task.events for entry in _event(event)]
    entries.sort(key=lambda entry: entry.start)
    # A wait for a person lasts until whatever comes of it.
    ends = [record.finished for record in task.calls] + [entry.start for entry in entries]
    return [
        _lasting(entry, min((t for t in ends if t > entry.start), default=task.end))
        if entry.label in ("approval", "question") and entry.tone is Tone.WARN
        else entry
        for entry in entries
    ]


def span(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 600 else f"{seconds / 60:.0f} min"


def clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def _decision(remark: Remark, task: TaskRecord) -> TimelineEntry:
    names = (record.call.name for record in task.calls if record.call.call_id == remark.id)
    text = _DECISIONS[remark.kind].format(call=next(names, "a call"))
    return TimelineEntry(remark.time, remark.by or "you", Tone.PERSON, text)


def _call(record: CallRecord, end: float) -> TimelineEntry:
    label = CALLS[record.state]
    start = record.started or record.finished or end
    call, detail = signature(record.call), result_words(record.detail)
    entry = TimelineEntry(start, label.words.lower(), label.tone, call, detail)
    return _lasting(entry, record.finished or end)


def _event(event: TaskEvent) -> Iterator[TimelineEntry]:
    facts, when = event.facts, event.time
    if event.kind == "model":
        start, detail = when - facts["duration_s"], tokens(event.usage)
        label = "model" if facts["purpose"] == "plan" else facts["purpose"]
        if facts["error"]:
            yield TimelineEntry(start, label, Tone.BAD, facts["error"], "", facts["duration_s"])
        else:
            text = facts["text"] or "(calls only)"
            yield TimelineEntry(start, label, Tone.MODEL, text, detail, facts["duration_s"])
    elif event.kind == "image":
        size = f"{facts['width']}x{facts['height']}"
        yield TimelineEntry(when, "picture", Tone.QUIET, f"{facts['label']}, {size}")
    elif event.kind in ("status", "notice"):
        waits = {"approval": "approval", "answer": "question"}
        if label := waits.get(facts.get("waiting_for", ""), ""):
            yield TimelineEntry(when, label, Tone.WARN, facts["text"])
        elif facts.get("state") == State.STOPPING.value:
            yield TimelineEntry(when, "stopping", Tone.WARN, facts["text"])
        else:
            yield TimelineEntry(when, "note", Tone.QUIET, facts["text"])


def _lasting(entry: TimelineEntry, end: float) -> TimelineEntry:
    return replace(entry, duration_s=max(0.0, end - entry.start))
