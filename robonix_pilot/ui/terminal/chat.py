"""A conversation with a pilot, at a prompt or from a pipe."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import threading
from collections.abc import Callable

from robonix_pilot.core.events import StatusChanged
from robonix_pilot.ui.terminal.conversation import Conversation, how_to_reply, on_signals
from robonix_pilot.ui.terminal.ending import Exit
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import EventPrinter, make_console
from robonix_pilot.ui.terminal.prompt import Prompt

KEYS = "Type at any time to steer. Ctrl-C stops the robot; Ctrl-D leaves."
_LEAVE = ("/quit", "/exit")


async def chat(target: PilotAddress, session_id: str) -> Exit:
    has_screen = os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"
    prompt = Prompt() if has_screen else None
    printer = EventPrinter(make_console(file=prompt), prompt)

    def on_wait(waiting: StatusChanged | None) -> None:
        if waiting:
            printer.line("", how_to_reply(waiting), style="dim")

    async with target.client() as client:
        await client.check()
        conversation = Conversation(client, printer, session_id, on_wait)
        with contextlib.closing(printer):
            if prompt is None:
                return await _from_lines(conversation)
            printer.line("chat", f"with the pilot {target.name}, in session {session_id}")
            printer.line("", KEYS, style="dim")
            return await _at_prompt(conversation, prompt)


async def _at_prompt(conversation: Conversation, prompt: Prompt) -> Exit:
    def on_line(line: str) -> None:
        if line.strip() in _LEAVE:
            prompt.leave()
        else:
            conversation.take(line)

    on_signals(lambda number: conversation.stop() if number == signal.SIGINT else prompt.leave())
    await prompt.run(on_line, conversation.stop)
    if conversation.busy:  # nobody would be watching it
        conversation.withdraw()
    await conversation.settled()
    doubtful = conversation.status in (Exit.STOP_UNCONFIRMED, Exit.UNREACHABLE)
    return conversation.status if doubtful else Exit.SUCCEEDED


async def _from_lines(conversation: Conversation) -> Exit:
    """Lines from a pipe count as typed when they come. At its end, the task runs on to its own."""
    over, interrupted = asyncio.Event(), False

    def on_line(line: str | None) -> None:
        if line is None or line.strip() in _LEAVE:
            over.set()
        elif not over.is_set():
            conversation.take(line)

    def on_signal(number: int) -> None:
        nonlocal interrupted
        interrupted = True
        (conversation.stop if number == signal.SIGINT else conversation.withdraw)()
        over.set()

    on_signals(on_signal)
    _read_lines(on_line)
    await over.wait()
    await conversation.settled()
    if interrupted and conversation.status is Exit.SUCCEEDED:
        return Exit.INTERRUPTED
    return conversation.status


def _read_lines(on_line: Callable[[str | None], None]) -> None:
    """In a thread, since the loop cannot wait on a plain file. None is the end."""
    loop = asyncio.get_running_loop()

    def read() -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            # Unbuffered: Python cannot exit while a thread holds the lock of sys.stdin.
            with contextlib.suppress(OSError), open(0, "rb", buffering=0, closefd=False) as lines:
                for line in lines:
                    loop.call_soon_threadsafe(on_line, line.decode(errors="replace"))
            loop.call_soon_threadsafe(on_line, None)

    threading.Thread(target=read, daemon=True).start()
