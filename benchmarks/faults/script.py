"""The scripted model. It keeps no state, so it can be killed, and it never asks for a step twice.

An instruction spells out its replies: `job 7: status, drive 7.0:0.2 | grip 7.1:0.05`.
"""

from __future__ import annotations

import json
import re

from robonix_pilot.model.scripted import Call, Fail, Received, Say, Scripted, strictness

ANSWERED = "answered"
REFUSED = "refused: "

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
    asked = {
        json.loads(call["function"]["arguments"]).get("order")
        for message in request.messages
        for call in message.get("tool_calls", ())
    }
    for steps in instructions[-1].split(" | "):
        calls = [_call(*step.split()) for step in steps.split(", ")]
        if asked.isdisjoint(re.findall(r"\S+:[\d.]+", steps)):
            return Say("Working on it.", *calls)
    return "That is all."


def _call(name: str, order: str = "") -> Call:
    return Call(name, {"order": order} if order else {})
