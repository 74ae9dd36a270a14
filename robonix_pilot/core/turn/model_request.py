"""One request to a model."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import aclosing

from robonix_pilot.core.chat import CallClosed, Fault, ModelError, Reply, Request, TextDelta, Usage
from robonix_pilot.core.events import ModelCalled
from robonix_pilot.core.ports import Model
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.scope import Scope


async def request_reply(
    scope: Scope,
    model: Model,
    request: Request,
    hear: Callable[[TextDelta | CallClosed], None] | None = None,
) -> Reply:
    """Raises ModelError, also for a reply with neither words nor calls."""
    began = time.monotonic()

    def report(usage: Usage, text: str = "", error: str = "") -> None:
        duration_s = time.monotonic() - began
        scope.emit(ModelCalled(request.purpose, duration_s, usage, sanitize(text), sanitize(error)))

    try:
        async with aclosing(model.stream(request)) as stream:
            async for item in stream:
                if not isinstance(item, Reply):
                    if hear:
                        hear(item)
                elif item.message.calls or item.message.text.strip():
                    report(item.usage, item.message.text)
                    return item
        raise ModelError("the model gave an empty reply", Fault.TRANSIENT)
    except ModelError as error:
        report(Usage(), error=str(error))
        raise
