"""`robonix-pilot history [TASK] [--json] [--html FILE]`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import TaskResult
from robonix_pilot.journal.reader import JournalReader, PastTask, read_journal
from robonix_pilot.ops.console import make_console
from robonix_pilot.ops.history import text
from robonix_pilot.ops.history.report import write_report
from robonix_pilot.ops.history.story import Story, stories
from robonix_pilot.ops.records import json_line, result_json
from robonix_pilot.ops.terminal.finding import find_journal
from robonix_pilot.ops.terminal.options import Parser
from robonix_pilot.ops.words import counted, printable
from robonix_pilot.settings.errors import ConfigError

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
    options = parser.read(argv)
    if options.last is not None and options.last < 1:
        parser.error("--last must be at least 1")
    try:
        with read_journal(find_journal(options)) as journal:
            _show(journal, options)
    except JournalError as error:
        raise ConfigError(str(error)) from error
    return 0


def _show(journal: JournalReader, options: argparse.Namespace) -> None:
    console, tasks = make_console(), journal.tasks(session_id=options.session)
    chosen = [task for task in tasks if task.turn_id == task.task_id]
    if options.task is not None:
        chosen = [_find(options.task, tasks, chosen)]
    elif options.last or not options.json:
        chosen = chosen[-(options.last or RECENT) :]
    told = stories(journal, chosen, tasks)
    if options.html:
        write_report(options.html.expanduser(), journal, list(told))
        console.print(printable(f"wrote {counted(len(chosen), 'task')} to {options.html}"))
    elif options.json:
        for story in told:
            console.out(json_line(_as_json(story)))
    elif not chosen:
        make_console(stderr=True).print("there are no tasks")
    else:
        for line in text.step_by_step(next(told)) if options.task else text.listing(told):
            console.print(line)


def _find(name: str, tasks: Sequence[PastTask], leads: Sequence[PastTask]) -> PastTask:
    """A task that joined a turn stands for that turn."""
    found = [task for task in tasks if task.task_id == name]
    if not found and name == "last":
        found = list(leads[-1:])
    found = found or [task for task in tasks if name and task.task_id.startswith(name)]
    turns = {(task.session_id, task.turn_id) for task in found}
    if not turns:
        raise ConfigError(f"there is no task {name!r:.80} in the journal")
    if len(turns) > 1:
        raise ConfigError(f"{len(turns)} tasks match {name!r:.80}: give more of it, or --session")
    return next((task for task in leads if (task.session_id, task.task_id) in turns), found[0])


def _as_json(story: Story) -> dict[str, Any]:
    task = story.task
    ending = (task.state, task.error, task.message, task.final_text, tuple(story.calls))
    result = TaskResult(task.task_id, task.session_id, *ending)
    return {
        **result_json(result),
        "succeeded": result.succeeded and task.finished is not None,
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
