"""`robonix-pilot approve [CALL_ID] [--refuse]`."""

from __future__ import annotations

import argparse

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.status import PilotStatus
from robonix_pilot.core.tasks import Wait
from robonix_pilot.ui.terminal.ending import Exit, complain, run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import signature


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
    return run(_approve(options))


async def _approve(options: argparse.Namespace) -> Exit:
    call_id, console = options.call_id, make_console()
    async with find_pilot(options).client() as client:
        waiting = _waiting(await client.status())
        if call_id is None:
            lines = "\n".join(f"{key}  {call}" for key, call in waiting.items())
            make_console(stderr=not lines).print(lines or "no call waits for approval")
            return Exit.SUCCEEDED
        decision = await client.approve(call_id, allow=not options.refuse, reason=options.reason)
    if decision.stop:
        console.print("the reason is a stop phrase, so everything was told to stop")
        return Exit.STOPPED
    if not decision.taken:
        complain(decision.message)
        return Exit.FAILED
    decided = waiting.get(call_id, f"call {call_id}")
    console.print(f"{'refused' if options.refuse else 'approved'} {decided}")
    return Exit.SUCCEEDED


def _waiting(status: PilotStatus) -> dict[str, str]:
    """The calls that wait for approval, in words, by their ids."""
    waiting = {}
    for task in status.tasks:
        if task.waiting_for is Wait.APPROVAL and task.waiting_call:
            call = task.waiting_call.call
            # The task's status changes a little later than the state of its call.
            if all(r.state is CallState.WAITING for r in task.calls if r.call == call):
                waiting[call.call_id] = signature(call)
    return waiting
