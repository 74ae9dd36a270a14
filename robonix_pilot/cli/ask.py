"""`robonix-pilot ask TEXT`: give a running pilot one task, and follow it to its end."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import os
import shlex
import sys
import termios
from typing import Any

from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.tasks import DEFAULT_SESSION, Wait
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.records import json_line, result_json
from robonix_pilot.ui.terminal.conversation import Conversation, how_to_reply, on_signals
from robonix_pilot.ui.terminal.ending import Exit, run
from robonix_pilot.ui.terminal.finding import PilotAddress, find_pilot
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.terminal.output import EventPrinter, make_console
from robonix_pilot.ui.terminal.typed_arguments import read_by_declared_types

_STDIN = 0


def main(argv: list[str]) -> int:
    parser = Parser("ask", "Give a running pilot one task. Ctrl-C stops the robot.")
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the instruction")
    add_task_flags(parser)
    options = parser.read(argv)
    if not "".join(options.text).strip():
        parser.error("the instruction is empty")
    return run(follow(options, text=" ".join(options.text)))


def add_task_flags(parser: Parser) -> None:
    parser.add_argument("--session", default=DEFAULT_SESSION, help="the conversation [default]")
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


async def follow(options: argparse.Namespace, **task: Any) -> Exit:
    """Send a task, given as the arguments of the client's `submit`, and show it to its end."""
    if not (0 <= options.budget_tokens < 2**32 and 0 <= options.budget_usd < 1e9):
        raise ConfigError("a budget must be a number above 0")
    task |= {name: getattr(options, name) for name in ("expect", "budget_tokens", "budget_usd")}
    target = find_pilot(options)
    printer = EventPrinter(make_console(stderr=options.json))
    loop, interrupted = asyncio.get_running_loop(), False

    def on_signal(_number: int) -> None:
        nonlocal interrupted
        interrupted = True
        conversation.stop()

    def on_wait(waiting: StatusChanged | None) -> None:
        loop.remove_reader(_STDIN)
        if waiting and printer.console.is_terminal and _has_keyboard():
            termios.tcflush(_STDIN, termios.TCIFLUSH)  # what was typed ahead is no reply to this
            loop.add_reader(_STDIN, read_reply)
            printer.line("", how_to_reply(waiting), style="dim")
        elif waiting:
            printer.line("", _reply_command(waiting, target, options.session), style="dim")

    def read_reply() -> None:
        line = b""
        with contextlib.suppress(OSError):
            line = os.read(_STDIN, 65536)
        if not line:
            loop.remove_reader(_STDIN)
        conversation.take(line.decode(errors="replace"))

    async with target.client() as client:
        await client.check()
        if "arguments" in task:
            task["arguments"] = await read_by_declared_types(client, task)
        conversation = Conversation(client, printer, options.session, on_wait)
        on_signals(on_signal)
        conversation.submit(**task)
        await conversation.settled()
    printer.close()
    if options.json and conversation.result:
        make_console().print(json_line(result_json(conversation.result)))
    if interrupted and conversation.status is Exit.SUCCEEDED:
        return Exit.INTERRUPTED
    return conversation.status


def _has_keyboard() -> bool:
    """A job in the background would be suspended if it read from its terminal."""
    try:
        return bool(sys.stdin) and os.tcgetpgrp(_STDIN) == os.getpgrp()
    except OSError:
        return False


def _reply_command(waiting: StatusChanged, target: PilotAddress, session_id: str) -> str:
    if waiting.call and waiting.waiting_for is Wait.APPROVAL:
        command = f"robonix-pilot approve {waiting.call.call.call_id}{target.flag}"
        return f"to allow it: {command} (to refuse it, add --refuse)"
    session = "" if session_id == DEFAULT_SESSION else f" --session {shlex.quote(session_id)}"
    return f"to answer: robonix-pilot ask{target.flag}{session} ANSWER"
