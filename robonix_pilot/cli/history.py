"""`robonix-pilot history [TASK] [--json] [--html FILE]`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import TaskResult, Verdict
from robonix_pilot.journal.reader import JournalReader, PastTask, read_journal
from robonix_pilot.journal.rescue import rescue
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.history import text
from robonix_pilot.ui.history.report import write_report
from robonix_pilot.ui.history.story import Story, story_of
from robonix_pilot.ui.records import json_line, result_json
from robonix_pilot.ui.terminal.finding import find_journal
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import counted, printable

RECENT = 20


def main(argv: list[str]) -> int:
    parser = Parser("history", "List past tasks, show one, or export them.", remote=False)
    parser.add_argument("task", nargs="?", metavar="TASK", help="an id, its start, or `last`")
    parser.add_argument("--session", help="only this session's tasks")
    parser.add_argument(
        "--last", type=int, metavar="N", help=f"the newest N tasks [{RECENT}; with --json, all]"
    )
    export = parser.add_mutually_exclusive_group()
    export.add_argument("--json", action="store_true", help="print JSON Lines, one for each task")
    export.add_argument("--html", type=Path, metavar="FILE", help="write a report")
    export.add_argument(
        "--rescue", action="store_true", help="save what is left of a damaged journal"
    )
    options = parser.read(argv)
    if options.last is not None and options.last < 1:
        parser.error("--last must be at least 1")
    try:
        if options.rescue:
            make_console().print(printable(rescue(find_journal(options))))
            return 0
        with read_journal(find_journal(options)) as journal:
            _show(journal, options)
    except JournalError as error:
        raise ConfigError(str(error)) from error
    return 0


def _show(journal: JournalReader, options: argparse.Namespace) -> None:
    console, last = make_console(), options.last or (None if options.json else RECENT)
    named = None if options.task is None else [find_task(journal, options.task, options.session)]

    def stories() -> Iterator[Story]:
        tasks = named or journal.turns(session_id=options.session, last=last)
        return (story_of(journal, task) for task in tasks)

    if options.html:
        count = write_report(options.html.expanduser(), journal, stories)
        console.print(printable(f"wrote {counted(count, 'task')} to {options.html}"))
    elif options.json:
        for story in stories():
            console.out(json_line(_as_json(story)))
    elif (first := next(stories(), None)) is None:
        make_console(stderr=True).print("there are no tasks")
    else:
        for line in text.step_by_step(first) if named else text.listing(stories()):
            console.print(line)


def find_task(journal: JournalReader, name: str, session_id: str | None = None) -> PastTask:
    """By its id, the start of that, or `last`. A task that joined a turn stands for that turn."""
    found = journal.named(name, session_id=session_id)
    if name == "last" and all(task.task_id != name for task in found):
        found = list(journal.turns(session_id=session_id, last=1))
    turns = {(task.session_id, task.turn_id) for task in found}
    if not turns:
        raise ConfigError(f"there is no task {name!r:.80} in the journal")
    if len(turns) > 1:
        raise ConfigError(f"{len(turns)} tasks match {name!r:.80}: give more of it, or --session")
    leads = journal.named(found[0].turn_id, session_id=found[0].session_id)
    return next((task for task in leads if task.task_id == found[0].turn_id), found[0])


def _as_json(story: Story) -> dict[str, Any]:
    task = story.task
    ending = (task.state, task.error, task.message, task.final_text, tuple(story.calls))
    result = TaskResult(
        task.task_id, task.session_id, *ending, task.verdict or Verdict.NOT_ACHIEVED, story.usage
    )
    return {
        **result_json(result),
        "succeeded": result.succeeded and task.finished is not None,
        "verdict": task.verdict,
        "text": task.text,
        "source": task.source.name.lower(),
        "accepted": task.accepted,
        "finished": task.finished,
        **vars(story.usage),
        "joined": [
            {"task_id": t.task_id, "time": t.accepted, "text": t.text} for t in story.joined
        ],
        "events": [{"time": h.time, "kind": h.kind, **h.facts} for h in story.happenings],
    }
