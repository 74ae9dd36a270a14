"""`robonix-pilot history [TASK] [--json] [--html FILE] [--mcap FILE]`."""

from __future__ import annotations

from pathlib import Path

from robonix_pilot.core.storage import JournalError
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.journal.rescue import rescue
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.history.printer import HistoryPrinter
from robonix_pilot.ui.terminal.finding import find_journal
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import printable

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
    export.add_argument("--mcap", type=Path, metavar="FILE", help="write a new file for Foxglove")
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
        last = options.last or (None if options.json else RECENT)
        with read_journal(find_journal(options)) as journal:
            printer = HistoryPrinter(journal, options.task, options.session, last)
            if options.html:
                printer.as_html(options.html)
            elif options.mcap:
                printer.as_mcap(options.mcap)
            elif options.json:
                printer.as_json()
            else:
                printer.as_text()
    except JournalError as error:
        raise ConfigError(str(error)) from error
    return 0
