"""One request to a model or a planner."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import aclosing

from robonix_pilot.core.chat import (
    CallClosed,
    Delay,
    Fault,
    ModelError,
    Reply,
    Request,
    TextDelta,
    Usage,
)
from robonix_pilot.core.events import ModelCalled
from robonix_pilot.core.ports import Stream
from robonix_pilot.core.tasks import Wait
from robonix_pilot.core.turn.reporter import TurnReporter


async def request_reply(
    reporter: TurnReporter | None,
    ask: Stream,
    request: Request,
    hear: Callable[[TextDelta | CallClosed], None] = lambda item: None,
) -> Reply:
    """Raises ModelError, also for a reply with neither words nor calls."""
    if reporter:
        reporter.check_budget()
    began = time.monotonic()

    def report(usage: Usage, text: str = "", error: str = "") -> None:
        if reporter:
            reporter.emit(
                ModelCalled(request.purpose, time.monotonic() - began, usage, text, error)
            )

    try:
        async with aclosing(ask(request)) as stream:
            async for item in stream:
                if isinstance(item, Delay):
                    if reporter:
                        reporter.wait_for(Wait.MODEL, item.cause)
                elif not isinstance(item, Reply):
                    hear(item)
                elif item.message.calls or item.message.text.strip():
                    report(item.usage, item.message.text)
                    return item
        raise ModelError("the model gave an empty reply", Fault.TRANSIENT)
    except ModelError as error:
        report(error.usage, error=str(error))
        raise
