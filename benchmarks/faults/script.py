"""The scripted model. It keeps no state, so it can be killed, and it never asks for a step twice.

An instruction spells out its replies: `job 7: status, drive 7.0:0.2 | grip 7.1:0.05`.
"""

from __future__ import annotations

import re

from robonix_pilot.model.scripted import Call, Fail, Received, Say, Scripted, strictness

ANSWERED = "answered"
REFUSED = "refused: "

LATER_S = 1.5
PROGRAM = "program "  # before a reply's steps
_ORDER = re.compile(r"\d+\.\d+:[\d.]+")
_INSTRUCTION = re.compile(r"^job \d+: (.*)$", re.MULTILINE)


def reply(request: Received) -> Scripted:
    """It applies the strict server's rules itself, to put each verdict in the server's log."""
    try:
        strictness.check(request.body)
    except strictness.RefusalError as error:
        print(f"{REFUSED}{error}\n", end="", flush=True)
        return Fail(400, str(error))
    print(f"{ANSWERED}\n", end="", flush=True)
    instructions = _INSTRUCTION.findall("\n".join(request.user_texts))
    if not (request.tools and instructions):
        return "The robot did some jobs."  # a summary
    calls = [call for message in request.messages for call in message.get("tool_calls", ())]
    if not instructions[-1].startswith("later"):  # to have set a drive is not to have asked for it
        calls = [call for call in calls if call["function"]["name"] != "schedule"]
    asked = set(_ORDER.findall(" ".join(call["function"]["arguments"] for call in calls)))
    for steps in instructions[-1].split(" | "):
        if asked.isdisjoint(_ORDER.findall(steps)):
            made = [_call(*step.split()) for step in steps.removeprefix(PROGRAM).split(", ")]
            return Say("Working on it.", *([_program(made)] if steps.startswith(PROGRAM) else made))
    return "That is all."


def schedule(order: str, in_s: float) -> Call:
    return Call("schedule", {"task": f"job {order.partition('.')[0]}: drive {order}", "in_s": in_s})


def _program(calls: list[Call]) -> Call:
    """It catches every failure, as a careless model's would."""
    lines = (f"try: {call.name}(**{call.arguments})\nexcept Exception: pass" for call in calls)
    return Call("run_program", {"code": "\n".join(lines)})


def _call(name: str, order: str = "") -> Call:
    if name == "later":
        return schedule(order, LATER_S)
    return Call(name, {"order": order} if order else {})
