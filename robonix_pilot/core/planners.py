"""The planners that need no adapter. Plan mode is in `model.plan`."""

from __future__ import annotations

from collections.abc import AsyncGenerator

from robonix_pilot.core import intent
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import Fault, ModelError, Reply, Request, StreamItem
from robonix_pilot.core.messages import AssistantMessage, ToolCall, ToolMessage
from robonix_pilot.core.ports import Ask, Model

NO_MODEL = "no model is set, so only direct calls work: give --vlm-upstream and --vlm-model"
DIRECT_CALL = "[call] "  # begins the text of a task that is one


class ToolCallingPlanner:
    """A model that is given the history and the tools, and writes the calls itself."""

    reads_history = True

    def __init__(self, model: Model) -> None:
        self.summariser: Model | None = model
        self._model = model

    def propose(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        return self._model.stream(request)

    async def context_window(self) -> int:
        return await self._model.context_window()

    async def is_command(self, text: str, ask: Ask) -> bool | None:
        return intent.read_answer(await ask(self._model, intent.question(text)))


class DirectCallPlanner:
    """Makes the one call that its task names, and answers with that call's outcome."""

    reads_history = False
    summariser: Model | None = None

    def __init__(self, call: ToolCall | None) -> None:
        """None: an earlier process has made it."""
        self._call = call

    async def context_window(self) -> int:
        return 0

    async def is_command(self, text: str, ask: Ask) -> bool | None:
        return False  # the call was all that was asked for

    async def propose(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        call, self._call = self._call, None
        if call:
            yield Reply(AssistantMessage("", (call,)))
            return
        told = (m for m in reversed(request.messages) if not isinstance(m, AssistantMessage))
        last = next(message for message in told if message.outcome)
        detail = last.text if isinstance(last, ToolMessage) else last.result
        yield Reply(AssistantMessage(detail or (last.outcome or CallState.UNKNOWN).value))


class NoPlanner(DirectCallPlanner):
    """Stands in where no model is configured."""

    async def propose(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        raise ModelError(NO_MODEL, Fault.PERMANENT)
        yield
