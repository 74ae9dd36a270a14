"""Past tasks on a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rich.text import Text

from robonix_pilot.ui.history.story import Story, Tone, clock, span, verdict
from robonix_pilot.ui.wording import brief, counted, printable, tokens

_STYLES = {
    Tone.PERSON: "bold cyan",
    Tone.MODEL: "magenta",
    Tone.GOOD: "green",
    Tone.BAD: "red",
    Tone.HALTED: "yellow",
    Tone.QUIET: "dim",
}
_ROW = "{:10}{:21}{:13}{:>8}{:>7}{:>8}  {}"
_OUTCOME_COLUMNS = (31, 44)
_STEP_INDENT = "\n" + " " * 33


def listing(stories: Iterable[Story]) -> Iterator[Text]:
    yield Text(_ROW.format("ID", "STARTED", "OUTCOME", "TIME", "CALLS", "TOKENS", "TASK"), "bold")
    for story in stories:
        task, usage = story.task, story.usage
        outcome, tone = verdict(task)
        said = " / ".join(t.text for t in (task, *story.joined) if t.text)
        count = usage.prompt_tokens + usage.completion_tokens or "-"
        cells = (brief(task.task_id)[:8], clock(task.accepted), outcome)
        figures = (span(story.end - task.accepted), len(story.calls), count)
        row = Text(_ROW.format(*cells, *figures, brief(said, 70)))
        row.stylize(_STYLES[tone], *_OUTCOME_COLUMNS)
        yield row


def step_by_step(story: Story) -> Iterator[Text]:
    task = story.task
    names = f"Task {brief(task.task_id)}, session {brief(task.session_id)}"
    yield Text(f"{names}, {clock(task.accepted)}", "bold")
    yield Text(f"{'AT':>9}{'TOOK':>10}", "dim")
    for step in story.steps():
        took = span(step.duration_s) if step.duration_s else ""
        line = _line(step.start - task.accepted, took, step.label, step.tone, step.text)
        if step.detail:
            line.append(_STEP_INDENT + _indented(step.detail), "dim")
        yield line
    outcome, tone = verdict(task)
    cause = f"{task.error.value}: {task.message}" if task.message else ""
    yield _line(story.end - task.accepted, "", outcome, tone, cause or "the task")
    asked = counted(len(story.of_kind("model")), "model request")
    calls = counted(len(story.calls), "call")
    yield Text(f"{calls}; {asked} in {span(story.model_s)}; {tokens(story.usage)}", "bold")


def _line(at: float, took: str, label: str, tone: Tone, text: str) -> Text:
    return Text.assemble(
        (f"{at:7.2f} s{took:>10}", "dim"), (f"{label:>12}  ", _STYLES[tone]), _indented(text)
    )


def _indented(text: str) -> str:
    return printable(text).strip().replace("\n", _STEP_INDENT)
