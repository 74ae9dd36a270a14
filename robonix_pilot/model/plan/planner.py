"""Plan mode's planner, which makes the calls and says what came of them."""

from __future__ import annotations

import json
import secrets
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from robonix_pilot.core.builtin_tools import CANCEL_JOB, DECLINE, LOOK
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import (
    Delay,
    ModelError,
    Purpose,
    Reply,
    Request,
    StreamItem,
    TextDelta,
    Tool,
)
from robonix_pilot.core.language import _
from robonix_pilot.core.messages import AssistantMessage, ToolCall, UserMessage
from robonix_pilot.core.ports import Ask, Model
from robonix_pilot.model.plan import prompt
from robonix_pilot.model.plan.agenda import ASK_USER, Agenda, Setback
from robonix_pilot.model.plan.notation import Notation
from robonix_pilot.model.plan.questions import AGREEMENT, GREETING, INTENT, ORDER, Question
from robonix_pilot.model.plan.reader import MAX_COMMAND_CHARS, Completer, Reader
from robonix_pilot.model.plan.steps import DeclinedError, Step, in_order

MIN_CONFIDENCE = 0.5
# The history never goes to the server, so this bounds only what a session keeps.
_WINDOW_TOKENS = 65_536
_LOOK = Tool(
    LOOK.contract_id,
    LOOK.description,
    LOOK.schema,
    (Example("what colour is that wall?", {"question": "what colour is that wall"}),),
    read_only=True,
)
_CANCEL = Tool("cancel", "Give up what the robot is doing now.", {})


class Server(Model, Completer, Protocol):
    """The chat client."""


class PictureReader:
    """The model behind `look`. It gets pictures first and no other words, or it only captions."""

    def __init__(self, server: Model) -> None:
        self._server = server

    async def context_window(self) -> int:
        return await self._server.context_window()

    def stream(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        question = request.messages[-1]
        assert isinstance(question, UserMessage)
        bare = tuple(replace(image, label="") for image in question.images)
        messages = (UserMessage("", images=bare), UserMessage(question.text))
        return self._server.stream(Request("", messages, purpose=Purpose.LOOK))


class StepwisePlanner:
    reads_history = True
    summariser = None  # a tiny model's summary would invent things, and no plan is made from it

    def __init__(
        self, server: Server, min_confidence: float = MIN_CONFIDENCE, *, sees: bool = True
    ) -> None:
        self._sees = sees
        self._server = server
        self._min_confidence = min_confidence
        self._tools: tuple[Tool, ...] | None = None
        self._tools_read: tuple[Tool, ...] | None = None  # whose prompt the server has cached

    async def warm_up(self, tools: tuple[Tool, ...]) -> None:
        await self._reader(tools, busy=False).warm_up()
        self._tools_read = tools

    async def context_window(self) -> int:
        return _WINDOW_TOKENS

    async def is_command(self, text: str, ask: Ask) -> bool | None:
        return await _ask_last(self._reader(self._tools or (), busy=False), INTENT, text) == "Act"

    async def propose(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        agenda = Agenda.after(request.messages)
        first = bool(agenda.instructions) and request.tools != self._tools_read
        if first:
            yield Delay(_("The model first reads what I can do. On a CPU, this can take minutes."))
        reply = await self._plan(agenda, request.tools)
        if first and reply.usage.tokens:
            self._tools_read = request.tools
        if reply.message.text:
            yield TextDelta(reply.message.text)
        yield reply

    def _reader(self, tools: tuple[Tool, ...], *, busy: bool) -> Reader:
        if tools != self._tools:
            offered = [tool for tool in tools if not (tool.builtin or tool.is_instruction)]
            sees = self._sees and all(tool.name != _LOOK.name for tool in offered)
            stops = any(tool.name == CANCEL_JOB.contract_id for tool in tools)
            own = [tool for tool, wanted in ((_LOOK, sees), (_CANCEL, stops)) if wanted]
            self._notation = Notation([*own, *offered])
            self._tools, self._prefix = tools, prompt.messages(self._notation)
        usable = [
            name for name, tool in self._notation.tools.items() if busy or tool is not _CANCEL
        ]
        return Reader(self._server, self._notation, self._prefix, usable)

    async def _plan(self, agenda: Agenda, tools: tuple[Tool, ...]) -> Reply:
        reader = self._reader(tools, busy=bool(agenda.jobs))
        try:
            await self._bring_up_to_date(agenda, reader)
        except DeclinedError as declined:
            agenda.todo.insert(
                0, Step(DECLINE.contract_id, {"reason": str(declined)}, at_once=True)
            )
        steps = agenda.ready()
        calls = tuple(
            ToolCall("p" + secrets.token_hex(4), step.tool, json.dumps(step.arguments))
            for step in steps
        )
        text = "" if calls else agenda.tell()
        return Reply(AssistantMessage(text, calls, agenda.extras()), reader.usage)

    async def _bring_up_to_date(self, agenda: Agenda, reader: Reader) -> None:
        if agenda.instructions:
            if not agenda.jobs or agenda.setback:
                # The last task may have been aborted, and nothing of it may start again.
                agenda.todo, agenda.done, agenda.news = [], [], []
            *skipped, latest = agenda.instructions
            agenda.news += [_('I have left aside "{text}".').format(text=m.text) for m in skipped]
            await self._take_up(agenda, reader, latest.text)
        elif agenda.setback:
            await self._recover(agenda, reader, agenda.setback)
        elif agenda.answer is not None:
            await self._take_answer(agenda, reader, agenda.answer)

    async def _take_up(self, agenda: Agenda, reader: Reader, command: str) -> None:
        try:
            steps, sureness = await reader.read(command, agenda.plan)
        except DeclinedError:
            if len(command) > MAX_COMMAND_CHARS or not await _is_greeting(reader, command):
                raise
            agenda.news.append(_("I am this robot's pilot. Tell me what to do."))
            return
        agenda.plan = list(steps)
        if all(step.read_only for step in steps):  # a wrong guess moves nothing
            agenda.todo[:0] = [replace(step, at_once=bool(agenda.jobs)) for step in steps]
            return
        cancels = any(self._notation.tools[step.tool] is _CANCEL for step in steps)
        steps = [step for step in steps if self._notation.tools[step.tool] is not _CANCEL]
        if steps and sureness < self._min_confidence:
            question = _("Do you mean: {steps}?").format(steps=in_order(steps))
            steps.insert(0, Step(ASK_USER, {"question": question}))
        if agenda.jobs and not cancels and (await reader.choose(ORDER, command))[0] == "Later":
            agenda.todo += steps
            return
        stops = [Step("cancel_job", {"job_id": id_}, str(job)) for id_, job in agenda.jobs.items()]
        agenda.todo, agenda.jobs = stops + steps, {}

    async def _take_answer(self, agenda: Agenda, reader: Reader, answer: str) -> None:
        choice, sureness = await reader.choose(AGREEMENT, answer)
        if choice == "Yes" and sureness >= self._min_confidence:
            return
        agenda.todo = []
        if choice != "Other":
            raise DeclinedError(_("Then I will leave it."))
        await self._take_up(agenda, reader, answer)

    async def _recover(self, agenda: Agenda, reader: Reader, setback: Setback) -> None:
        """One repair, and only of the robot's own failure: a refusal is never worked around."""
        failed = setback.step
        repairable = failed.may_repair and not failed.read_only and failed.tool != ASK_USER
        if setback.outcome is CallState.FAILED and repairable:
            with suppress(DeclinedError):
                steps, sureness = await reader.remedy(failed, setback.cause)
                helps = steps[0].tool != failed.tool and not steps[0].read_only
                if helps and sureness >= self._min_confidence:
                    agenda.todo[:0] = [replace(s, may_repair=False) for s in (steps[0], failed)]
                    return
        agenda.give_up(setback)


async def _is_greeting(reader: Reader, text: str) -> bool:
    with suppress(ModelError):  # then it is declined, as it would have been
        return await _ask_last(reader, GREETING, text) == "Greeting"
    return False


async def _ask_last(reader: Reader, question: Question, text: str) -> str:
    """A server that ends keeps only its latest prompt, and that should be the long one."""
    answer, _confidence = await reader.choose(question, text)
    await reader.warm_up()
    return answer
