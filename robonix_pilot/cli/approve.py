"""`robonix-pilot approve [CALL_ID] [--refuse]`."""

from __future__ import annotations

from robonix_pilot.ui.terminal.approvals import decide, list_waiting
from robonix_pilot.ui.terminal.ending import run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser("approve", "Allow or refuse one call that waits for an operator.")
    parser.add_argument(
        "call_id", nargs="?", metavar="CALL_ID", help="without it, the waiting calls are listed"
    )
    parser.add_argument("--refuse", action="store_true", help="refuse the call")
    parser.add_argument("--reason", default="", help="why it is refused, for the model")
    options = parser.read(argv)
    if options.reason and not options.refuse:
        parser.error("--reason goes with --refuse")
    if options.call_id is None and options.refuse:
        parser.error("--refuse needs the call's id")
    if options.call_id is None:
        return run(lambda: list_waiting(find_pilot(options)))
    allow, reason = not options.refuse, options.reason
    return run(lambda: decide(find_pilot(options), options.call_id, allow=allow, reason=reason))
