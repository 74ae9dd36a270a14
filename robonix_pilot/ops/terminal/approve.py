"""`robonix-pilot approve [CALL_ID] [--refuse]`."""

from __future__ import annotations

import argparse
from contextlib import aclosing, suppress
from pathlib import Path

from robonix_pilot.core import events
from robonix_pilot.core.builtin_tools import ASK_USER
from robonix_pilot.core.calls import Call, CallState
from robonix_pilot.core.storage import JournalError
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.ops.console import make_console
from robonix_pilot.ops.terminal.ending import Exit, complain, run
from robonix_pilot.ops.terminal.finding import Target, find_pilot
from robonix_pilot.ops.terminal.options import Parser
from robonix_pilot.ops.words import signature
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.wire.client import PilotClient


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
    target, console = find_pilot(options), make_console()
    if options.call_id is None:
        return _list(target)
    decided = f"call {options.call_id}"
    with suppress(JournalError):
        for call in _waiting(target.state_dir) if target.state_dir else ():
            if call.call_id == options.call_id:
                decided = signature(call)
    decision = {"refuse" if options.refuse else "approve": options.call_id}
    async with (
        PilotClient(target.address, target.access) as client,
        aclosing(client.submit(options.reason, context=decision)) as told,
    ):
        answer = await anext(told)  # the turn goes on without us
    if isinstance(answer, events.Finished):
        complain(answer.result.message)
        return Exit.FAILED
    if isinstance(answer, events.Accepted) and answer.admission is events.Admission.CONTROL:
        console.print("the reason is a stop phrase, so everything was told to stop")
        return Exit.STOPPED
    console.print(f"{'refused' if options.refuse else 'approved'} {decided}")
    return Exit.SUCCEEDED


def _list(target: Target) -> Exit:
    if target.state_dir is None:
        raise ConfigError("give the call's id: only a pilot on this machine can list its calls")
    try:
        calls = _waiting(target.state_dir)
    except JournalError as error:
        raise ConfigError(str(error)) from error
    lines = [f"{call.call_id}  {signature(call)}" for call in calls]
    make_console(stderr=not calls).print("\n".join(lines) or "no call waits for approval")
    return Exit.SUCCEEDED


def _waiting(state_dir: Path) -> list[Call]:
    with read_journal(state_dir) as journal:
        return [
            record.call
            for task in journal.tasks()
            if task.finished is None
            for record in journal.calls(task)
            if record.state is CallState.WAITING and record.call.name != ASK_USER.contract_id
        ]
