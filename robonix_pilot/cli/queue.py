"""`robonix-pilot queue`: list the robot's work, and pause, resume, cancel or move a task."""

from __future__ import annotations

import argparse

from robonix_pilot.cli.ask import priority
from robonix_pilot.ui.terminal.ending import run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.queue import change, show

_USAGE = """%(prog)s [list] [--json]
       %(prog)s pause ID | resume ID | cancel ID
       %(prog)s resume --all
       %(prog)s move ID (--before ID | --priority N)"""


def main(argv: list[str]) -> int:
    parser = Parser("queue", "List the work that runs or waits, and change it.")
    parser.usage = _USAGE
    actions = ("list", "pause", "resume", "cancel", "move")
    parser.add_argument("action", nargs="?", choices=actions, help=argparse.SUPPRESS)
    parser.add_argument("id", nargs="?", metavar="ID", help="a task's id, or the start of it")
    parser.add_argument("--session", default="", help="if several sessions have a task of this id")
    parser.add_argument("--all", action="store_true", help="resume all that is held or paused")
    parser.add_argument("--json", action="store_true", help="list it as one object a line")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--before", metavar="ID", help="put it ahead of this task")
    place.add_argument("--priority", type=priority, metavar="N", help="give it this priority")
    options = parser.read(argv)

    action = options.action or "list"
    where = {key: getattr(options, key) for key in ("before", "priority")}
    where = {key: value for key, value in where.items() if value is not None}
    if (action == "move") != bool(where):
        parser.error("move goes with --before or --priority, and nothing else does")
    if options.all and (action != "resume" or options.id):
        parser.error("--all goes only with resume, in place of an id")
    if action == "list":
        if options.id:
            parser.error("list takes no id")
        return run(lambda: show(find_pilot(options), as_json=options.json))
    if not (options.id or options.all):
        parser.error(f"{action} needs the id of a task")
    what = {"resume_all": True} if options.all else {action: options.id}
    return run(lambda: change(find_pilot(options), session_id=options.session, **what, **where))
