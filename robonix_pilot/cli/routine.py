"""`robonix-pilot routine`: list, run and save routines, and pause or resume their triggers."""

from __future__ import annotations

import argparse

from robonix_pilot.cli.ask import add_task_flags, run_task
from robonix_pilot.ui.terminal.ending import run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.routines import manage
from robonix_pilot.ui.terminal.typed_arguments import read_arguments

_USAGE = """%(prog)s [list]
       %(prog)s [run] NAME [KEY=VALUE ...]
       %(prog)s pause | resume
       %(prog)s cancel ID
       %(prog)s save NAME [TASK_ID] | forget NAME"""
_WORDS = {
    "list": (0,),
    "pause": (0,),
    "resume": (0,),
    "cancel": (1,),
    "forget": (1,),
    "save": (1, 2),
}


def main(argv: list[str]) -> int:
    parser = Parser("routine", "List, run and save routines, and pause or resume their triggers.")
    parser.usage = _USAGE
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    add_task_flags(parser)
    options = parser.read(argv)
    action, *rest = options.words or ["list"]
    if action in _WORDS:
        if len(rest) not in _WORDS[action]:
            parser.error(f"{action} takes {' or '.join(map(str, _WORDS[action]))} more words")
        return run(lambda: manage(find_pilot(options), action, rest))
    name, *pairs = rest if action == "run" and rest else options.words
    try:
        arguments = read_arguments(pairs, None)
    except ValueError as error:
        parser.error(f"bad arguments: {error}")
    return run_task(options, routine=name, arguments=arguments)
