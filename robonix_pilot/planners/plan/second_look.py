"""A plan about which the model was in doubt is put into words, and held against the command.

A small model that writes `cannot` for "activate the fan" still knows that "turn on the fan" is the
same. The words are those of the capability's own examples.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.capability import Example
from robonix_pilot.core.language import _
from robonix_pilot.planners.plan import confidence as likelihood
from robonix_pilot.planners.plan.notation import TO, Notation, WrittenCall
from robonix_pilot.planners.plan.questions import SAME_MEANING
from robonix_pilot.planners.plan.spoken_names import WORD
from robonix_pilot.planners.plan.steps import DeclinedError, PlannedStep
from robonix_pilot.planners.plan.writer import Asked, Draft, Writer

_SURE = 0.8  # such a plan needs no second look
_CAUTION = 4  # the model agrees too readily, so its 0.84 counts as a half
_AGREED = 0.5
_WORTH_A_TRY = 0.07
_WORTH_ASKING = 0.05


async def plan_for(writer: Writer, asked: Asked) -> tuple[list[PlannedStep], float]:
    """And the probability that it is what was meant. Raises DeclinedError."""
    draft = await writer.draft(asked)
    notation, answer = writer.notation, draft.answer
    is_sure = likelihood.of_every_choice(notation, draft.calls, answer) >= _SURE
    only_reads = all(notation.tools[call.name].read_only for call in draft.calls)
    if is_sure or draft.is_a_guess or only_reads:
        return draft.weighed()
    if (agreement := await _agreement(writer, asked, draft)) is None:
        return draft.weighed()
    others = [one for one in _runners_up(asked, draft) if not notation.tools[one].read_only]
    if agreement >= _AGREED:
        others = [one for one in others if _takes_a_word_left_out(notation, one, asked, draft)]
    for other in others[:1]:
        with suppress(DeclinedError):
            second = await writer.draft(replace(asked, first=other))
            more = None if second.is_a_guess else await _agreement(writer, asked, second)
            if more and more >= _AGREED:
                return second.steps, more
    if likelihood.declining(answer) and agreement < _WORTH_ASKING:
        raise DeclinedError(_("I cannot do that."))
    return draft.steps, agreement


async def _agreement(writer: Writer, asked: Asked, draft: Draft) -> float | None:
    """None if the plan cannot be put into words."""
    if not (wordings := in_words(writer.notation, draft.calls)):
        return None
    agreement = 0.0
    for words in wordings:
        question = SAME_MEANING.messages(f"Command: {asked.said}\nPlan: {words}")
        answer = await writer.asker.ask(question, SAME_MEANING.grammar(), 1)
        agreement = max(agreement, answer.openings.get("Yes", 0.0) ** _CAUTION)
        if agreement >= _AGREED:
            break
    # It would also agree to the red cup in place of a purple one.
    of_values = likelihood.of_listed_values(writer.notation, draft.calls, draft.answer)
    return min(agreement, of_values)


def _runners_up(asked: Asked, draft: Draft) -> list[str]:
    """The other tools with which the plan might have begun, the likeliest first."""
    found = []
    for token, probability in sorted(draft.answer.openings.items(), key=lambda one: -one[1]):
        fitting = [name for name in asked.tools if token and name.startswith(token)]
        if probability >= _WORTH_A_TRY and len(fitting) == 1 and fitting[0] != draft.calls[0].name:
            found += fitting
    return found


def _takes_a_word_left_out(notation: Notation, tool: str, asked: Asked, draft: Draft) -> bool:
    """As `deliver` takes the "me" of "get me a pen", for which a mere pick has no place."""
    used = [value for call in draft.calls for value in call.arguments.values()]
    shown = [value for one in notation.tools[tool].examples for value in one.arguments.values()]
    said = WORD.findall(asked.said.casefold())
    return any(one in shown and one in said and one not in used for one in notation.constants)


def in_words(notation: Notation, calls: Sequence[WrittenCall]) -> list[str]:
    """In one or two wordings. None unless each call is an example with other names in it."""
    parts = []
    for call in calls:
        if call.unknown or notation.is_fact(call.name):
            return []
        examples = notation.tools[call.name].examples
        # "Bring me the cup" does not become "bring shelf the cup".
        plain = [one for one in examples if not _loses_a_constant(notation, one, call)] or examples
        filled = (_filled(one, call) for one in sorted(plain, key=lambda one: _distance(one, call)))
        if not (wordings := list(filter(None, filled))[:2]):
            return []
        places = [one for one in call.places if one.name not in wordings[0]]
        places = [one for one in places if one.word != TO or notation.places]  # or it is dropped
        where = "".join(f" {one.word} the {one.name}" for one in places)
        parts.append([said + where for said in wordings])
    return list(dict.fromkeys(", then ".join(part[at] for part in parts) for at in (0, -1)))


def _loses_a_constant(notation: Notation, example: Example, call: WrittenCall) -> bool:
    texts = ((name, one) for name, one in example.arguments.items() if isinstance(one, str))
    return any(one in notation.constants and one != call.arguments.get(name) for name, one in texts)


def _distance(example: Example, call: WrittenCall) -> tuple[int, int]:
    """The fewer values differ, the better its words fit. A shorter one has fewer stray details."""
    differing = sum(call.arguments.get(name) != value for name, value in example.arguments.items())
    return differing, len(example.instruction.split())


def _filled(example: Example, call: WrittenCall) -> str:
    if example.arguments.keys() != call.arguments.keys():
        return ""
    swaps = {}
    for name, old in example.arguments.items():
        if (new := call.arguments[name]) != old:
            if not (isinstance(old, str) and isinstance(new, str)):
                return ""
            swaps[old.replace("_", " ")] = new.replace("_", " ")
    if not swaps:
        return example.instruction
    pattern = rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, swaps))})(?![A-Za-z])"
    if set(re.findall(pattern, example.instruction)) != swaps.keys():
        return ""
    return re.sub(pattern, lambda found: swaps[found[0]], example.instruction)
