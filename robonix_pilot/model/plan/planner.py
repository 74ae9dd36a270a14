"""Plan mode's planner, which makes the calls and says what came of them."""

from __future__ import annotations

import json
import secrets
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Protocol

from robonix_pilot.core.builtin_tools import LOOK
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import Purpose, Reply, Request, StreamItem, TextDelta, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Message, Origin, ToolCall, UserMessage
from robonix_pilot.core.ports import Model
from robonix_pilot.model.plan import clauses
from robonix_pilot.model.plan.agenda import ASK_USER, Agenda, Setback
from robonix_pilot.model.plan.menu import Menu
from robonix_pilot.model.plan.oracle import Completer, Oracle
from robonix_pilot.model.plan.reader import Reader
from robonix_pilot.model.plan.steps import DeclinedError, Step, in_order

# The history never goes to the server, so this bounds only what a session keeps.
_WINDOW_TOKENS = 65_536
_LOOK = Tool(LOOK.contract_id, LOOK.description, LOOK.schema, read_only=True, builtin=True)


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

    def __init__(self, server: Server) -> None:
        self._server = server
        self._tools: tuple[Tool, ...] = ()
        self._menu = Menu((_LOOK,))

    async def context_window(self) -> int:
        return _WINDOW_TOKENS

    async def propose(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        reply = await self._plan(request)
        if reply.message.text:
            yield TextDelta(reply.message.text)
        yield reply

    async def _plan(self, request: Request) -> Reply:
        has_look = any(tool.name == _LOOK.name for tool in request.tools)
        if request.tools is not self._tools:
            self._tools = request.tools
            self._menu = Menu(request.tools if has_look else (*request.tools, _LOOK))
        agenda, oracle = Agenda.after(request.messages), Oracle(self._server)
        reader = Reader(self._menu, oracle, [job.clause for job in agenda.jobs.values()])
        await _bring_up_to_date(agenda, reader, request.messages)
        steps = agenda.ready()
        if not has_look:  # pictures come with the messages, so a look is no call
            while steps and steps[0].tool == _LOOK.name:
                step = agenda.todo.pop(0)
                agenda.take_report(step, await self._see(step, request.messages))
                steps = agenda.ready()
            looks = [index for index, step in enumerate(steps) if step.tool == _LOOK.name]
            steps = steps[: min(looks, default=None)]
        calls = tuple(
            ToolCall("p" + secrets.token_hex(4), step.tool, json.dumps(step.arguments))
            for step in steps
        )
        text = "" if calls else agenda.tell()
        return Reply(AssistantMessage(text, calls, agenda.extras()), oracle.usage)

    async def _see(self, step: Step, messages: Sequence[Message]) -> str:
        if not (images := _fresh_pictures(messages)):
            return "I have no picture to look at."
        answer = ""
        request = Request("", (UserMessage(step.arguments["question"], images=images),))
        async with aclosing(PictureReader(self._server).stream(request)) as items:
            async for item in items:
                if isinstance(item, Reply):
                    answer = item.message.text
        return answer


async def _bring_up_to_date(agenda: Agenda, reader: Reader, messages: Sequence[Message]) -> None:
    said = [m.text for m in messages if isinstance(m, UserMessage) and m.origin is Origin.USER]
    if agenda.instructions:
        if not agenda.jobs or agenda.setback:
            # The last task may have been aborted, and nothing of it may start again.
            agenda.todo, agenda.done, agenda.news = [], [], []
        agenda.news += [f'I have left aside "{m.text}".' for m in agenda.instructions[:-1]]
        await _take_up(agenda, reader, said[-1], said[-2:-1])
    elif agenda.setback:
        await _recover(agenda, reader, agenda.setback)
    elif agenda.answer is not None and not clauses.is_yes(agenda.answer):
        agenda.todo = []
        if clauses.is_no(agenda.answer):
            agenda.news.append("Then I will leave it.")
        else:
            await _take_up(agenda, reader, agenda.answer, said[-1:])


async def _take_up(agenda: Agenda, reader: Reader, request: str, earlier: Sequence[str]) -> None:
    try:
        steps = await reader.read(request, *earlier)
    except DeclinedError as declined:
        agenda.news.append(str(declined))
        return
    if not all(step.sure for step in steps):
        steps.insert(0, Step(ASK_USER, {"question": f"Do you mean: {in_order(steps)}?"}))
    if not agenda.jobs:
        agenda.todo = steps
        return
    cancels = any(step.tool == "cancel_job" for step in steps)
    steps = [step for step in steps if step.tool != "cancel_job"]
    same_tool = {step.tool for step in steps} & {job.tool for job in agenda.jobs.values()}
    if not cancels and all(step.read_only for step in steps) and not clauses.follows_on(request):
        agenda.todo[:0] = [replace(step, at_once=True) for step in steps]
    elif cancels or clauses.corrects(request) or (same_tool and not clauses.follows_on(request)):
        stops = [Step("cancel_job", {"job_id": id_}, str(job)) for id_, job in agenda.jobs.items()]
        agenda.todo, agenda.jobs = stops + steps, {}
    else:
        agenda.todo += steps


async def _recover(agenda: Agenda, reader: Reader, setback: Setback) -> None:
    """One repair, and only of the robot's own failure: a refusal is never worked around."""
    failed = setback.step
    if setback.outcome is CallState.FAILED and failed.may_repair and not failed.read_only:
        remedy = None if failed.tool == ASK_USER else await reader.remedy(failed, setback.cause)
        if remedy:
            agenda.todo[:0] = [remedy, replace(failed, may_repair=False)]
            return
    agenda.give_up(setback)


def _fresh_pictures(messages: Sequence[Message]) -> tuple[Image, ...]:
    """What the user attached, or else the camera's frames, since the latest reply."""
    images: tuple[Image, ...] = ()
    for message in reversed(messages):
        if isinstance(message, AssistantMessage):
            break
        if isinstance(message, UserMessage) and (not images or message.origin is Origin.USER):
            images = message.images or images
    return images
