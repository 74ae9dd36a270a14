"""Sends one task, and shows it to its end. A reply to it may be typed."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shlex
import sys
import termios
from typing import Any

from robonix_pilot.core.events import StatusChanged
from robonix_pilot.core.tasks import DEFAULT_SESSION, Wait
from robonix_pilot.ui.records import json_line, result_json
from robonix_pilot.ui.terminal.conversation import Conversation, how_to_reply, on_signals
from robonix_pilot.ui.terminal.ending import Exit
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import EventPrinter, make_console
from robonix_pilot.ui.terminal.typed_arguments import read_by_declared_types

_STDIN = 0


async def follow(target: PilotAddress, session_id: str, *, as_json: bool, **task: Any) -> Exit:
    """`task` has the arguments of the client's `submit`."""
    printer = EventPrinter(make_console(stderr=as_json))
    loop, interrupted = asyncio.get_running_loop(), False

    def on_signal(_number: int) -> None:
        nonlocal interrupted
        interrupted = True
        conversation.withdraw()

    def on_wait(waiting: StatusChanged | None) -> None:
        loop.remove_reader(_STDIN)
        if waiting and printer.console.is_terminal and _has_keyboard():
            termios.tcflush(_STDIN, termios.TCIFLUSH)  # what was typed ahead is no reply to this
            loop.add_reader(_STDIN, read_reply)
            printer.line("", how_to_reply(waiting), style="dim")
        elif waiting:
            printer.line("", _reply_command(waiting, target, session_id), style="dim")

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
        conversation = Conversation(client, printer, session_id, on_wait)
        on_signals(on_signal)
        conversation.submit(**task)
        await conversation.settled()
    printer.close()
    if as_json and conversation.result:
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
