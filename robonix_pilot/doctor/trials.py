"""Small tasks that show what a model can do. Their tools exist nowhere, so nothing can move."""

from __future__ import annotations

import asyncio
import dataclasses
import json
import re
from contextlib import aclosing
from dataclasses import dataclass

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Fault, ModelError, Purpose, Reply, Request, TextDelta, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Origin, ToolMessage, UserMessage
from robonix_pilot.core.ports import Model, Stream
from robonix_pilot.planners.plan.asker import Completer
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.steps import DeclinedError, in_order

_SYSTEM = "You control a robot. Carry out each instruction by calling a tool."
_ENOUGH_CHARS = 400  # a model that has said this much is not about to do what it was asked
_COLOURS = {"red": (0, 0, 220), "blue": (220, 0, 0)}  # two, because one could be guessed


def _tool(name: str, description: str, key: str, choices: list[str], *examples: str) -> Tool:
    choice = {"type": "string", "enum": choices}
    schema = {"type": "object", "properties": {key: choice}, "required": [key]}
    shown = (Example(text, {key: value}) for text, value in zip(examples, choices, strict=False))
    return Tool(name, description, schema, tuple(shown))


_TOOLS = (
    _tool(
        "drive_to",
        "Drive to a place.",
        "place",
        ["hall", "garden", "garage"],
        "go to the hall",
        "drive over to the garden",
    ),
    _tool(
        "pick_up",
        "Pick up an object.",
        "object",
        ["bottle", "key", "hammer"],
        "pick up the bottle",
        "grab the key",
    ),
)
_TASKS = (
    ("Go to the garage.", "drive_to", {"place": "garage"}),
    ("Pick up the hammer.", "pick_up", {"object": "hammer"}),
)


@dataclass(frozen=True)
class TrialFailure:
    """What a model got wrong. Each trial returns None if it got nothing wrong."""

    cause: str
    from_server: bool = False  # then the cause already names its fix


async def answers(model: Model) -> TrialFailure | None:
    try:
        await _ask(
            model.stream, Request("", (UserMessage("Say hello."),), (), Purpose.LOOK), chars=1
        )
    except ModelError as error:
        return TrialFailure(str(error), from_server=True)
    return None


async def calls_tools(ask: Stream, *, with_picture: bool = False) -> TrialFailure | None:
    pictures = (_disc("red", label="camera"),) if with_picture else ()
    try:
        for instruction, name, arguments in _TASKS[: 1 if with_picture else None]:
            request = Request(_SYSTEM, (UserMessage(instruction, images=pictures),), _TOOLS)
            message = await _ask(ask, request)
            made = [(call.name, _parsed(call.arguments)) for call in message.calls]
            if made != [(name, arguments)]:
                calls = ", ".join(f"{call.name}({call.arguments:.60})" for call in message.calls)
                did = f"called {calls:.160}" if calls else f"only said {message.text[:60]!r}"
                return TrialFailure(f"told {instruction!r}, it {did}")
        if not with_picture:
            await _ask(ask, _second_round(request, message), chars=1)
    except ModelError as error:
        return TrialFailure(str(error), from_server=True)
    return None


async def plans(server: Completer) -> TrialFailure | None:
    reader = PlanModel(server, sees=False).reader(_TOOLS)
    for instruction, name, arguments in _TASKS:
        try:
            steps, _ = await reader.read(instruction)
        except DeclinedError:
            return TrialFailure(f"told {instruction!r}, it declined")
        except ModelError as error:
            return TrialFailure(str(error), from_server=True)
        if [(step.tool, step.arguments) for step in steps] != [(name, arguments)]:
            return TrialFailure(f"told {instruction!r}, it planned {in_order(steps):.160}")
    return None


async def sees(model: Model) -> TrialFailure | None:
    for colour in _COLOURS:
        question = UserMessage("What color is the circle? Answer briefly.", images=(_disc(colour),))
        try:
            text = (await _ask(model.stream, Request("", (question,), (), Purpose.LOOK))).text
        except ModelError as error:
            return TrialFailure(str(error), from_server=True)
        if set(re.findall(r"\w+", text.lower())) & set(_COLOURS) != {colour}:
            return TrialFailure(f"shown a {colour} circle, it said {text[:60]!r}")
    return None


def _second_round(request: Request, message: AssistantMessage) -> Request:
    """Many servers take a first request, and refuse their own call when it comes back."""
    call = dataclasses.replace(message.calls[0], id=message.calls[0].id or "doctor001")
    history = (
        dataclasses.replace(message, calls=(call,)),
        ToolMessage(call.id, "doctor", call.name, CallState.SUCCEEDED, "done"),
        UserMessage("[pilot] The battery is full.", Origin.NOTE),
    )
    return dataclasses.replace(request, messages=request.messages + history)


async def _ask(ask: Stream, request: Request, chars: int = _ENOUGH_CHARS) -> AssistantMessage:
    try:
        return await _read(ask, request, chars)
    except ModelError as error:
        if error.fault not in (Fault.TRANSIENT, Fault.EMPTY) or (error.retry_after_s or 0) > 10:
            raise
        await asyncio.sleep(error.retry_after_s or 0)
    return await _read(ask, request, chars)


async def _read(ask: Stream, request: Request, chars: int) -> AssistantMessage:
    text = ""
    async with aclosing(ask(request)) as items:
        async for item in items:
            if isinstance(item, Reply):
                return item.message
            if isinstance(item, TextDelta) and len(text := text + item.text) >= chars:
                break
    return AssistantMessage(text)


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return None


def _disc(colour: str, label: str = "") -> Image:
    import cv2
    import numpy as np

    pixels = np.full((256, 256, 3), 255, np.uint8)
    cv2.circle(pixels, (128, 128), 90, _COLOURS[colour], cv2.FILLED)
    return Image(cv2.imencode(".jpg", pixels)[1].tobytes(), label, 256, 256)
