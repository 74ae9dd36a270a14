"""Where the robot must be for each call: at the place that the command gives for its thing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.text import words_of
from robonix_pilot.planners.plan.answer import Answer
from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.message_argument import message_argument
from robonix_pilot.planners.plan.notation import AT, TO, Notation, WrittenCall, WrittenPlace
from robonix_pilot.planners.plan.questions import NAMED, ROLE
from robonix_pilot.planners.plan.spoken_names import mentions

_MEANT = 0.15  # below this, the grammar has forced `at` on a model that wanted `to`
_SURE = 0.7  # of another role. Mostly such a place is where the thing is.
_NAMED = 0.5
_LOCATION = "Location"
_MAX_QUESTIONS = 3
_UNWRITTEN = 0, 0


def keep_real_places(
    notation: Notation, calls: Sequence[WrittenCall], answer: Answer, said: str
) -> None:
    """A place that was said once cannot both be where a thing is, and where a call takes it."""
    for index, call in enumerate(calls):
        values = [value for one in calls[index:] for value in one.arguments.values()]
        call.places[:] = [
            place
            for place in call.places
            if answer.probability_of([place.word_span]) >= _MEANT
            if place.name not in notation.constants  # "my cup" need not be where "me" is
            if place.name not in values or said.count(place.name) > 1
        ][:1]


async def drop_unsaid_places(asker: Asker, calls: Sequence[WrittenCall], said: str) -> bool:
    """A model also writes where it thinks that a thing is. The result is whether one is left.

    Such a place is a guess: the model cannot tell a translation from "a mug is in the kitchen".
    """
    is_one_left = False
    for call in (one for one in calls if one.places):
        name = call.places[0].name
        if name in said or set(words_of(name)) <= set(words_of(said)):
            continue
        question = f"Command: {said}\nPlace: {name.replace('_', ' ')}"
        if await asker.probability("Yes", NAMED, question) < _NAMED:
            call.places.clear()
        is_one_left |= bool(call.places)
    return is_one_left


async def check_roles(
    asker: Asker, notation: Notation, calls: Sequence[WrittenCall], said: str
) -> None:
    """A model also writes `at` for "over there", and for "take it and come to the hall"."""
    for call in (one for one in calls if one.places and not notation.tools[one.name].read_only):
        place = call.places[0]
        if place.span == _UNWRITTEN or place.name not in said:
            continue
        if place.word in _words_before(said, place.name):
            continue
        role = await _role(asker, said, place.name)
        if role == "Destination":
            call.places[0] = replace(place, word=TO)
        elif role == "Vague" and not mentions(notation.places, (), place.name):
            call.places.clear()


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
        if call.places or not notation.takes_a_place(call.name):
            continue
        holders = [name for name, value in call.arguments.items() if one.text in str(value)]
        if holders and await message_argument(asker, notation, call.name) in holders:
            continue
        if await _role(asker, said, one.text) != "Destination":
            call.places.append(WrittenPlace(AT, one.text, _UNWRITTEN))


async def _role(asker: Asker, said: str, place: str) -> str:
    role, confidence = await asker.choose(ROLE, " ".join([*_words_before(said, place), place]))
    return role if confidence >= _SURE else _LOCATION


def _words_before(said: str, place: str) -> list[str]:
    return said[: said.index(place)].split()[-2:]


def _call_before(calls: Sequence[WrittenCall], said: str, end: int) -> WrittenCall:
    """The first call with the words that were said last before that point."""

    def position(call: WrittenCall) -> int:
        words = (word for value in call.arguments.values() for word in str(value).split()[-1:])
        starts = map(said.find, words)
        return max((start for start in starts if start <= end), default=-1)

    return max(calls, key=position)
