"""`robonix-pilot ask TEXT`: give a running pilot one task, and follow it to its end."""

from __future__ import annotations

import argparse
from typing import Any

from robonix_pilot.core.tasks import DEFAULT_SESSION, MAX_PRIORITY, WhenBusy
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.ask import follow
from robonix_pilot.ui.terminal.ending import run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser("ask", "Give a running pilot one task. Ctrl-C stops that task.")
    parser.add_argument("text", nargs="*", metavar="TEXT", help="the instruction")
    parser.add_argument("--goal", metavar="PDDL", help="what shall be true, in place of TEXT")
    parser.add_argument("--dry-run", action="store_true", help="only show the steps to the goal")
    add_task_flags(parser)
    options = parser.read(argv)
    if options.goal is not None:
        if options.text or not options.goal.strip():
            parser.error("give either an instruction, or --goal with a goal")
        return run_task(options, goal=options.goal, dry_run=options.dry_run)
    if options.dry_run:
        parser.error("--dry-run needs --goal")
    if not "".join(options.text).strip():
        parser.error("the instruction is empty")
    return run_task(options, text=" ".join(options.text))


def add_task_flags(parser: Parser) -> None:
    parser.add_argument("--session", default=DEFAULT_SESSION, help="the conversation [default]")
    parser.add_argument(
        "--priority", type=priority, default=0, metavar="N", help="a higher one goes first [0]"
    )
    parser.add_argument(
        "--when-busy",
        choices=[one.value for one in WhenBusy],
        default="",
        help="what it does to a task of the same session [the pilot's setting]",
    )
    parser.add_argument(
        "--expect", default="", metavar="CONDITION", help="what must hold at the end"
    )
    parser.add_argument(
        "--budget-tokens", type=int, default=0, metavar="N", help="end it after so many"
    )
    parser.add_argument(
        "--budget-usd", type=float, default=0, metavar="USD", help="or at this cost"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the result as JSON, and all else to stderr"
    )


def priority(text: str) -> int:
    if abs(number := int(text)) > MAX_PRIORITY:
        raise argparse.ArgumentTypeError(f"it must be from -{MAX_PRIORITY} to {MAX_PRIORITY}")
    return number


def run_task(options: argparse.Namespace, **task: Any) -> int:
    """With the flags of `add_task_flags`."""
    if not (0 <= options.budget_tokens < 2**32 and 0 <= options.budget_usd < 1e9):
        raise ConfigError("a budget must be a number above 0")
    flags = ("expect", "budget_tokens", "budget_usd", "priority", "when_busy")
    task |= {name: getattr(options, name) for name in flags}
    return run(lambda: follow(find_pilot(options), options.session, as_json=options.json, **task))
