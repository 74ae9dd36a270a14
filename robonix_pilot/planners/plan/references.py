"""Arguments that stand for something of the call before: its thing, or its result."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from robonix_pilot.core.text import words_of
from robonix_pilot.planners.plan.answer import Answer
from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.message_argument import message_argument
from robonix_pilot.planners.plan.notation import SETTLED, Notation, WrittenCall
from robonix_pilot.planners.plan.own_tools import CAMERA
from robonix_pilot.planners.plan.steps import CONDITIONS

_FORCED = 0.2  # below this, the model wanted a word that the grammar does not allow


def refer_back(notation: Notation, calls: Sequence[WrittenCall], answer: Answer) -> None:
    """For "greet Eva and answer a question" the model wants a name, and has to take any word."""
    for before, call in itertools.pairwise(calls):
        for name, value in call.arguments.items():
            earlier = before.arguments.get(name)
            if not (notation.is_free_text(call.name, name) and isinstance(earlier, str)):
                continue
            start = call.spans[name][0]
            is_forced = answer.probability_of([(start + 1, start + 2)]) < _FORCED
            is_short_for_it = set(str(value).split()) <= set(earlier.split())
            if is_forced or (is_short_for_it and call.name != before.name):
                call.arguments[name] = earlier
                call.labels[f"{name}="] = call.spans.pop(name)  # doubt about it no longer counts


async def pass_on_results(asker: Asker, notation: Notation, calls: Sequence[WrittenCall]) -> None:
    """A message that only names what the call before finds out is that call's result."""
    for read, call in itertools.pairwise(calls):
        finds_out = notation.tools[read.name].read_only and read.name not in CONDITIONS
        sought = _words(*read.arguments.values())
        if not (finds_out and sought) or notation.tools[call.name].read_only:
            continue
        naming = [name for name, value in call.arguments.items() if sought <= _words(value)]
        if naming and (name := await message_argument(asker, notation, call.name)) in naming:
            del call.arguments[name]
            call.unknown.append(name)


def lookups(notation: Notation) -> list[str]:
    """The read-only calls that can be asked about a thing. The camera would guess."""
    return [
        name
        for name, tool in notation.tools.items()
        if tool.read_only and tool is not CAMERA and name not in CONDITIONS
        if any(notation.is_free_text(name, key) for key in notation.parameters(name)[0])
    ]


def places_to_find(notation: Notation, calls: Sequence[WrittenCall]) -> dict[int, str]:
    """A drive to what is no known place gets a result. Its words are given by the call's start."""
    sought = {}
    for call in calls if lookups(notation) else ():
        if notation.is_plain_drive(call.name) and not notation.near_values(call):
            for name in notation.parameters(call.name)[0]:
                if name in call.arguments and call.arguments[name] not in notation.places:
                    sought[call.start] = str(call.arguments.pop(name))
                    call.unknown.append(name)
                    call.labels[SETTLED] = call.start, call.end
                    del call.spans[name]
    return sought


def _words(*values: object) -> set[str]:
    return {word for value in values for word in words_of(str(value))}
