"""Where the robot must be for each call: at the place that the command gives for its thing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.planners.plan.answer import Answer
from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.notation import AT, TO, Notation, WrittenCall, WrittenPlace
from robonix_pilot.planners.plan.questions import ROLE
from robonix_pilot.planners.plan.spoken_names import mentions

_MEANT = 0.15  # below this, the grammar has forced `at` on a model that wanted `to`
# Mostly such a place is where the thing is, and the model is only sure of the other two roles.
_SURE_OF = {"To": 0.6, "Quote": 0.8}
_SURE_DESTINATION = 0.8
_MAX_QUESTIONS = 3
_UNWRITTEN = 0, 0


def keep_real_places(calls: Sequence[WrittenCall], answer: Answer, said: str) -> None:
    """A place that was said once cannot both be where a thing is, and where a call takes it."""
    for index, call in enumerate(calls):
        values = [value for one in calls[index:] for value in one.arguments.values()]
        call.places[:] = [
            place
            for place in call.places
            if answer.probability_of([place.word_span]) >= _MEANT
            if place.name not in values or said.count(place.name) > 1
        ][:1]


async def find_destinations(
    asker: Asker, notation: Notation, calls: Sequence[WrittenCall], said: str
) -> None:
    """For "take it and come to the hall", a model may write `at`, and no call for the hall."""
    for call in (one for one in calls if one.places and not notation.tools[one.name].read_only):
        place = call.places[0]
        if place.span == _UNWRITTEN or place.name not in said:
            continue
        is_copied = place.word in _words_before(said, place.name)
        rest = said.partition(place.name)[2]  # a later place would mislead the model
        may_be = call is calls[-1] or (notation.places and not mentions(notation.places, (), rest))
        if may_be and not is_copied:
            role, confidence = await _role(asker, said, place.name)
            if role == "To" and confidence >= _SURE_DESTINATION:
                call.places[0] = replace(place, word=TO)


async def add_forgotten_places(
    asker: Asker, notation: Notation, calls: Sequence[WrittenCall], said: str
) -> None:
    """The model often leaves one of the robot's places out, or writes it as a part of a text."""
    written = [place.name for call in calls for place in call.places]
    values = [value for call in calls for value in call.arguments.values()]
    for value in values:
        written += map(str, value if isinstance(value, list) else [value])
    used = {
        name
        for text in written
        for one in mentions(notation.places, (), text)
        if text not in values or text == one.text
        for name in one.names
    }
    named = (one for one in mentions(notation.places, (), said) if not one.is_partial)
    for one in [one for one in named if used.isdisjoint(one.names)][:_MAX_QUESTIONS]:
        call = _call_before(calls, said, said.index(one.text))
        if notation.takes_a_place(call.name) and not call.places:
            role, confidence = await _role(asker, said, one.text)
            if confidence < _SURE_OF.get(role, math.inf):
                call.places.append(WrittenPlace(AT, one.text, _UNWRITTEN))


async def _role(asker: Asker, said: str, place: str) -> tuple[str, float]:
    words = " ".join([*_words_before(said, place), place])
    return await asker.choose(ROLE, f"Command: {said}\nWords: {words}")


def _words_before(said: str, place: str) -> list[str]:
    return said[: said.index(place)].split()[-2:]


def _call_before(calls: Sequence[WrittenCall], said: str, end: int) -> WrittenCall:
    """The first call with the words that were said last before that point."""

    def position(call: WrittenCall) -> int:
        words = (word for value in call.arguments.values() for word in str(value).split()[-1:])
        starts = map(said.find, words)
        return max((start for start in starts if start <= end), default=-1)

    return max(calls, key=position)
