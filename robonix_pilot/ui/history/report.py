"""Past tasks as one HTML file, which needs no network and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Iterator
from importlib import resources
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from robonix_pilot.core.chat import Usage
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.journal.reader import JournalReader
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.history.markup import tag
from robonix_pilot.ui.history.timeline import TimelineEntry, clock, span, timeline
from robonix_pilot.ui.wording import Tone, brief, counted, task_label, tokens

_SLOT = "slot"  # where the tasks go
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    path: Path,
    journal: JournalReader,
    tasks: Callable[[], Iterable[TaskRecord]],
    *,
    title: str = "Task history",
    about: str = "",
    figure: Element | None = None,
) -> int:
    """Returns the number of tasks. Raises ConfigError.

    `tasks` is read three times, so that only one is in memory at once. `figure` is shown beside
    the list of tasks.
    """
    style = (resources.files(__package__) / "report.css").read_text()
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} - robonix_pilot"),
        tag("style", style),
    )
    totals = _Totals()
    for task in tasks():
        totals.add(task)
    period = f"{clock(totals.began)} to {clock(totals.ended)}" if totals.tasks else "No tasks"
    summary = tag("div.summary", tag("div.totals", *totals.cards()), tag("nav.card", tag(_SLOT)))
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("p", " · ".join(filter(None, [period, about])))),
        tag("div.overview", summary, *([] if figure is None else [figure])),
        tag(_SLOT),
    )
    start, middle, end = _html(tag("html", head, body, lang="en")).split(_html(tag(_SLOT)))
    try:
        with path.open("w", encoding="utf-8") as file:
            file.write(f"<!DOCTYPE html>\n{start}")
            file.writelines(_html(_link(*numbered)) for numbered in enumerate(tasks(), 1))
            file.write(middle)
            file.writelines(_html(_task(*one, journal)) for one in enumerate(tasks(), 1))
            file.write(f"{end}\n")
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from error
    return totals.tasks


def _html(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


class _Totals:
    def __init__(self) -> None:
        self.tasks = self._good = self._calls = 0
        self.began = self.ended = self._model_s = 0.0
        self._usage = Usage()

    def add(self, task: TaskRecord) -> None:
        self.began, self.ended = self.began or task.accepted, task.end
        self.tasks += 1
        self._good += task_label(task).tone is Tone.GOOD
        self._calls += len(task.calls)
        self._model_s += task.model_s
        self._usage += task.usage

    def cards(self) -> Iterator[Element]:
        count, cost = self._usage.tokens, self._usage.cost_usd
        for value, name in (
            (f"{self._good} of {self.tasks}", "tasks succeeded"),
            (f"{self._calls:,}", "calls"),
            (span(self._model_s), "in the model"),
            (f"{count:,}" if count else "-", "tokens" if cost is None else f"tokens, ${cost:.2f}"),
        ):
            yield tag("div.card", tag("b", value), name)


def _link(number: int, task: TaskRecord) -> Element:
    joined = (tag("i", brief(other.text)) for other in task.joined if other.text)
    return tag(
        "a",
        tag("span.number", str(number)),
        tag("span.said", brief(task.text), *joined),
        tag("span.time", span(task.end - task.accepted)),
        _badge(task),
        href=f"#task-{number}",
    )


def _badge(task: TaskRecord) -> Element:
    label = task_label(task)
    return tag(f"span.badge.{label.tone.value}", label.words)


def _task(number: int, task: TaskRecord, journal: JournalReader) -> Element:
    length = max(task.end - task.accepted, 0.001)
    facts = (
        clock(task.accepted),
        f"task {task.task_id}",
        f"session {task.session_id}",
        counted(len(task.events_of("model")), "model request"),
        tokens(task.usage),
    )
    cause = f"{task.error.value}: {task.message}"
    steps = (step for step in timeline(task) if step.label != "picture")
    axis = tag(
        "div.axis", tag("span", "0"), tag("span", span(length / 2)), tag("span", span(length))
    )
    return tag(
        "section.card",
        tag("h2", tag("span.number", str(number)), tag("span.said", task.text), _badge(task)),
        tag("p.facts", " · ".join(facts)),
        *([tag(f"p.cause.{task_label(task).tone.value}", cause)] if task.message else []),
        tag("div.timeline", axis, *(_step(step, task.accepted, length) for step in steps)),
        tag("div.frames", *_frames(task, journal)),
        id=f"task-{number}",
    )


def _step(step: TimelineEntry, start: float, length: float) -> Element:
    left = min(max((step.start - start) / length, 0), 1)
    width = min(step.duration_s / length, 1 - left)
    return tag(
        f"div.step.{step.tone.value}",
        tag("span.time", f"{step.start - start:.2f} s"),
        tag("span.label", step.label),
        tag("div.words", step.text, " ", tag("small", step.detail)),
        tag("div.track", tag("div.bar", style=f"left:{left:.2%};width:{width:.2%}")),
        tag("span.time", span(step.duration_s) if step.duration_s else ""),
    )


def _frames(task: TaskRecord, journal: JournalReader) -> Iterator[Element]:
    for shown in task.events_of("image"):
        caption = f"{shown.time - task.accepted:.2f} s · {shown.facts['label']}"
        if image := journal.image(shown):
            source = f"data:image/jpeg;base64,{base64.b64encode(image.data).decode()}"
            picture = tag("img", src=source, alt=f"What the model saw at {caption}", tabindex=0)
        else:
            picture = tag("div.gone", "no longer in the journal")
        yield tag("figure", picture, tag("figcaption", caption))
