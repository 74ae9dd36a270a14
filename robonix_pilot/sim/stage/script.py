"""The demo's stand-in for a model: fixed plans for a few sentences. It understands nothing.

What it says after a plan is read from the real results.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from robonix_pilot.core.text import PILOT
from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.model.scripted.received import Received, text_of
from robonix_pilot.sim.flat import OBJECTS, ROOMS

KNOWN = (
    '"go to the ROOM", "pick up the OBJECT", "put it down", "how is your battery?", '
    '"locate the OBJECT", "where did you see the OBJECT?", "take the OBJECT to the ROOM" and '
    '"bring the OBJECT and the OBJECT to the ROOM"'
)
_ON_THE_TABLE = {"u": 0.5, "v": 0.59}  # where a lone object shows in the picture

_TOKENS_PER_S = 60.0
_CANCEL_DRIVE = Call("cancel_job")  # its job id is filled in from the history


def _carrying(room: str, *things: str) -> tuple[Call, ...]:
    facts = " ".join(f"(thing_at {thing.replace(' ', '_')} {room})" for thing in things)
    return (Call("achieve", {"goal": f"(and {facts})"}),)


_PLANS: Mapping[str, tuple[Call, ...]] = {
    **{f"go to the {r.replace('_', ' ')}": (Call("navigate", {"room": r}),) for r in ROOMS},
    **{f"pick up the {name}": (Call("pick", {"object": name}),) for name in OBJECTS},
    **{f"locate the {n}": (Call("locate", {"what": n, **_ON_THE_TABLE}),) for n in OBJECTS},
    **{f"where did you see the {name}": (Call("recall", {"what": name}),) for name in OBJECTS},
    **{
        f"{verb} the {' and the '.join(things)} to the {room.replace('_', ' ')}": _carrying(
            room, *things
        )
        for verb, room, count in itertools.product(("take", "bring"), ROOMS, (1, 2))
        for things in itertools.permutations(OBJECTS, count)
    },
    "put it down": (Call("place"),),
    "how is your battery": (Call("get_battery"),),
    "no the bedroom instead": (_CANCEL_DRIVE, Call("navigate", {"room": "bedroom"})),
    "put it down and go back to the dock": (Call("place"), Call("navigate", {"room": "dock"})),
}

Message = Mapping[str, Any]


def can_serve(instruction: str) -> bool:
    return _key(instruction) in _PLANS


def reply(request: Received) -> Say:
    messages = request.messages
    start = max((at for at, message in enumerate(messages) if _plan_for(message)), default=None)
    if start is None or any(map(_is_instruction, messages[start + 1 :])):
        return Say(Call("decline", {"reason": f"I am a script, not a model. I know only {KNOWN}."}))
    since = messages[start + 1 :]
    if any(message.get("tool_calls") for message in since):
        return Say(_report(since), tokens_per_s=_TOKENS_PER_S)
    plan = [
        Call(call.name, {"job_id": _last_drive(messages)}) if call is _CANCEL_DRIVE else call
        for call in _plan_for(messages[start])
    ]
    return Say(*plan, tokens_per_s=_TOKENS_PER_S)


def _key(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _plan_for(message: Message) -> tuple[Call, ...]:
    """The pilot's notes share a user message with the instruction, a paragraph each."""
    lines = text_of(message).splitlines() if message["role"] == "user" else []
    return next((_PLANS[_key(line)] for line in reversed(lines) if can_serve(line)), ())


def _is_instruction(message: Message) -> bool:
    """A note of the pilot's may have further paragraphs, so only a message's start tells."""
    return message["role"] == "user" and not text_of(message).startswith(PILOT)


def _last_drive(messages: Sequence[Message]) -> str:
    jobs = re.findall(r"pending: job (\S+)", "\n".join(map(text_of, messages)))
    return str(jobs[-1]) if jobs else "none"


def _report(messages: Sequence[Message]) -> str:
    """The news since the script last spoke, in the robot's own words."""
    last = max(at for at, message in enumerate(messages) if message["role"] == "assistant")
    news = "\n".join(text_of(message) for message in messages[last + 1 :])
    if failure := re.search(r"\b(?:failed|rejected|unknown): (.*)", news):
        return f"That did not work: {failure[1]}"
    said = re.findall(r"(?:Arrived|Picked|Put) [^.]*\.", news)
    said += re.findall(r"succeeded\W+(The [^.]* in the [^.]*\.)", news)
    said += [f"I have {float(n):.0f}% left." for n in re.findall(r"percent\D*([\d.]+)", news)]
    said += [f"It is {metres} m away." for metres in re.findall(r'"distance_m": ([\d.]+)', news)]
    said += [f"Near the {place}." for place in re.findall(r'"nearest_place": "(\w+)"', news)[:1]]
    said += ["I have not seen it."] * ("other_things_seen" in news)
    return " ".join(said) or "Still going."
