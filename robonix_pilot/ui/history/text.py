"""Past tasks on a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rich.text import Text

from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.ui.history.timeline import clock, span, timeline
from robonix_pilot.ui.terminal.output import STYLES
from robonix_pilot.ui.wording import Tone, brief, counted, printable, task_label, tokens

_ROW = "{:10}{:21}{:18}{:>8}{:>7}{:>8}  {}"
_OUTCOME_COLUMNS = (31, 49)
_STEP_INDENT = "\n" + " " * 38


def listing(tasks: Iterable[TaskRecord]) -> Iterator[Text]:
    yield Text(_ROW.format("ID", "STARTED", "OUTCOME", "TIME", "CALLS", "TOKENS", "TASK"), "bold")
    for task in tasks:
        label = task_label(task)
        said = " / ".join(t.text for t in (task, *task.joined) if t.text)
        count = task.usage.tokens or "-"
        cells = (brief(task.task_id)[:8], clock(task.accepted), label.words)
        figures = (span(task.end - task.accepted), len(task.calls), count)
        row = Text(_ROW.format(*cells, *figures, brief(said, 70)))
        row.stylize(STYLES[label.tone], *_OUTCOME_COLUMNS)
        yield row


def step_by_step(task: TaskRecord) -> Iterator[Text]:
    names = f"Task {brief(task.task_id)}, session {brief(task.session_id)}"
    yield Text(f"{names}, {clock(task.accepted)}", "bold")
    yield Text(f"{'AT':>9}{'TOOK':>10}", "dim")
    for step in timeline(task):
        took = span(step.duration_s) if step.duration_s else ""
        line = _line(step.start - task.accepted, took, step.label, step.tone, step.text)
        if step.detail:
            line.append(_STEP_INDENT + _indented(step.detail), "dim")
        yield line
    label = task_label(task)
    cause = f"{task.error.value}: {task.message}" if task.message else ""
    yield _line(task.end - task.accepted, "", label.words, label.tone, cause or "the task")
    asked = counted(len(task.events_of("model")), "model request")
    calls = counted(len(task.calls), "call")
    yield Text(f"{calls}; {asked} in {span(task.model_s)}; {tokens(task.usage)}", "bold")


def _line(at: float, took: str, label: str, tone: Tone, text: str) -> Text:
    return Text.assemble(
        (f"{at:7.2f} s{took:>10}", "dim"), (f"{label:>17}  ", STYLES[tone]), _indented(text)
    )


def _indented(text: str) -> str:
    return printable(text).strip().replace("\n", _STEP_INDENT)
