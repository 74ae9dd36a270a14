"""A past task, as a row of steps in time. The terminal and the report both show this."""

from __future__ import annotations

import enum
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.journal.reader import JournalReader, PastTask, TaskEvent
from robonix_pilot.ui.wording import result_words, signature, tokens


class Tone(enum.Enum):
    PERSON = "person"
    MODEL = "model"
    GOOD = "good"
    BAD = "bad"
    HALTED = "halted"
    QUIET = "quiet"


@dataclass(frozen=True)
class TimelineEntry:
    start: float
    label: str
    tone: Tone
    text: str
    detail: str = ""
    duration_s: float = 0.0


@dataclass(frozen=True)
class Story:
    task: PastTask
    joined: Sequence[PastTask]  # what steered, answered or approved in its turn
    calls: Sequence[CallRecord]
    happenings: Sequence[TaskEvent]

    @property
    def usage(self) -> Usage:
        return sum(map(usage_of, self.of_kind("model")), Usage())

    @property
    def model_s(self) -> float:
        return float(sum(happening.facts["duration_s"] for happening in self.of_kind("model")))

    @property
    def end(self) -> float:
        """Of an unfinished task, the last that is known of it."""
        times = [h.time for h in self.happenings] + [max(c.started, c.finished) for c in self.calls]
        return self.task.finished or max([self.task.accepted, *times])

    def of_kind(self, kind: str) -> list[TaskEvent]:
        return [happening for happening in self.happenings if happening.kind == kind]

    def steps(self) -> list[TimelineEntry]:
        steps = [TimelineEntry(self.task.accepted, "you", Tone.PERSON, self.task.text)]
        steps += [
            TimelineEntry(t.accepted, "you", Tone.PERSON, t.text) for t in self.joined if t.text
        ]
        steps += [_call(record, self.end) for record in self.calls]
        steps += [step for happening in self.happenings for step in _happened(happening)]
        steps.sort(key=lambda step: step.start)
        # A wait for a person lasts until whatever comes of it.
        ends = [record.finished for record in self.calls] + [step.start for step in steps]
        return [
            _lasting(step, min((t for t in ends if t > step.start), default=self.end))
            if step.label in ("approval", "question")
            else step
            for step in steps
        ]


def story_of(journal: JournalReader, task: PastTask) -> Story:
    return Story(task, journal.joined(task), journal.calls(task), journal.happenings(task))


def verdict(task: PastTask) -> tuple[str, Tone]:
    if task.finished is None:
        return "unfinished", Tone.QUIET
    if task.error is ErrorCode.NONE:
        return str(task.verdict), Tone.GOOD
    if task.state is State.COMPLETED:
        return str(task.verdict).replace("_", " "), Tone.BAD
    if task.state is State.STOPPED:
        return "stopped", Tone.HALTED
    return "unconfirmed" if task.state is State.STOP_UNCONFIRMED else "failed", Tone.BAD


def usage_of(called: TaskEvent) -> Usage:
    facts = called.facts
    return Usage(
        **{field.name: facts[field.name] for field in fields(Usage) if field.name in facts}
    )


def span(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 600 else f"{seconds / 60:.0f} min"


def clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def _call(record: CallRecord, end: float) -> TimelineEntry:
    tones = {"succeeded": Tone.GOOD, "failed": Tone.BAD, "rejected": Tone.BAD, "unknown": Tone.BAD}
    outcome = record.state.value
    tone = tones.get(outcome, Tone.HALTED if record.state.final else Tone.QUIET)
    label = "skipped" if outcome == "not_executed" else outcome
    start = record.started or record.finished or end
    step = TimelineEntry(start, label, tone, signature(record.call), result_words(record.detail))
    return _lasting(step, record.finished or end)


def _happened(happening: TaskEvent) -> Iterator[TimelineEntry]:
    facts, when = happening.facts, happening.time
    if happening.kind == "model":
        start, detail = when - facts["duration_s"], tokens(usage_of(happening))
        label = "model" if facts["purpose"] == "plan" else facts["purpose"]
        if facts["error"]:
            yield TimelineEntry(start, label, Tone.BAD, facts["error"], "", facts["duration_s"])
        else:
            text = facts["text"] or "(calls only)"
            yield TimelineEntry(start, label, Tone.MODEL, text, detail, facts["duration_s"])
    elif happening.kind == "image":
        size = f"{facts['width']}x{facts['height']}"
        yield TimelineEntry(when, "picture", Tone.QUIET, f"{facts['label']}, {size}")
    elif happening.kind in ("status", "notice"):
        waits = {"approval": "approval", "answer": "question"}
        if label := waits.get(facts.get("waiting_for", ""), ""):
            yield TimelineEntry(when, label, Tone.HALTED, facts["text"])
        elif facts.get("state") == State.STOPPING.value:
            yield TimelineEntry(when, "stopping", Tone.HALTED, facts["text"])
        else:
            yield TimelineEntry(when, "note", Tone.QUIET, facts["text"])


def _lasting(step: TimelineEntry, end: float) -> TimelineEntry:
    return replace(step, duration_s=max(0.0, end - step.start))
