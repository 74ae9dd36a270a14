"""A plan about which the model was in doubt is put into words, and held against the command.

A small model that writes `cannot` for "activate the fan" still knows that "turn on the fan" is the
same. The words are those of the capability's own examples.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from robonix_pilot.core.language import _
from robonix_pilot.planners.plan import confidence as likelihood
from robonix_pilot.planners.plan.own_tools import CAMERA
from robonix_pilot.planners.plan.paraphrase import in_words
from robonix_pilot.planners.plan.questions import INTENT, REMARK, SAME_MEANING
from robonix_pilot.planners.plan.steps import DeclinedError
from robonix_pilot.planners.plan.writer import Asked, Draft, Plan, Writer

_SURE = 0.8  # such a plan needs no second look
_PLAINLY_A_COMMAND = 0.95  # the probability of a plan's first token
_SURE_OF_A_REMARK = 0.9
_LIKELY_AN_ACTION = 0.75
_MAX_ODDS = 11  # the model also agrees to wrong plans, so a look cannot outweigh every doubt
_LEAST_ODDS_IF_LONG = 0.8
_CLEARLY = 1.5
_WORTH_A_TRY = 0.07
_WORTH_ASKING = 0.2


@dataclass(frozen=True)
class _Weighed:
    draft: Draft
    odds: float  # that it means what the command does

    @property
    def weight(self) -> float:
        return self.draft.confidence * self.odds


async def plan_for(writer: Writer, asked: Asked) -> Plan:
    """Raises DeclinedError."""
    draft = await writer.draft(asked)
    notation = writer.notation
    only_reads = all(notation.tools[call.name].read_only for call in draft.calls)
    is_a_goal = any(notation.is_fact(call.name) for call in draft.calls)
    if only_reads or is_a_goal or draft.is_a_guess:
        return await writer.finish(asked, draft, draft.weighed())
    if await _is_a_remark(writer, asked, draft) or await _has_the_camera_act(writer, draft):
        draft = replace(draft, is_a_guess=True)
    if draft.confidence >= _SURE or draft.is_a_guess:
        return await writer.finish(asked, draft, draft.weighed())
    odds = await _odds(writer, asked, draft)
    best = first = _Weighed(draft, odds or 1)
    second = await _runner_up(writer, asked, first)
    if second and second.odds > 1 and second.weight > first.weight:
        best = second
    elif odds is None:
        return await writer.finish(asked, draft, draft.weighed())
    both = [first, second] if second else [first]
    neither = max(0.0, 1 - sum(one.draft.confidence for one in both))
    confidence = best.weight / (neither + sum(one.weight for one in both))
    if likelihood.declining(draft.answer) and confidence < _WORTH_ASKING:
        raise DeclinedError(_("I cannot do that."))
    # It would also agree to the red cup in place of a purple one.
    of_values = likelihood.of_listed_values(notation, best.draft.calls, best.draft.answer)
    return await writer.finish(asked, best.draft, min(confidence, of_values))


async def _has_the_camera_act(writer: Writer, draft: Draft) -> bool:
    """It takes any words, so a model gives it "print my report" when no capability fits."""
    for call in draft.calls:
        if writer.notation.tools[call.name] is CAMERA:
            question = " ".join(map(str, call.arguments.values()))
            if await writer.asker.probability("Act", INTENT, question) >= _LIKELY_AN_ACTION:
                return True
    return False


async def _is_a_remark(writer: Writer, asked: Asked, draft: Draft) -> bool:
    """For "this is the bedroom" a small model writes a drive, and is fairly sure of it."""
    if draft.answer.probability_of([(0, 1)]) >= _PLAINLY_A_COMMAND:
        return False
    return await writer.asker.probability("Statement", REMARK, asked.said) >= _SURE_OF_A_REMARK


async def _odds(writer: Writer, asked: Asked, draft: Draft) -> float | None:
    """That the plan means what the command does. None if it cannot be put into words."""
    if not (words := in_words(writer.notation, draft.calls, asked.said)):
        return None
    same = await writer.asker.probability("Same", SAME_MEANING, f'"{asked.said}"\n"{words}"')
    # The words leave out the places, so a long plan seems to differ even if it is right.
    least = _LEAST_ODDS_IF_LONG if _is_long(draft) else 1 / _MAX_ODDS
    return max(least, same / max(1 - same, same / _MAX_ODDS))


def _is_long(draft: Draft) -> bool:
    return len(draft.calls) > 1 and any(call.places for call in draft.calls)


async def _runner_up(writer: Writer, asked: Asked, first: _Weighed) -> _Weighed | None:
    """The plan that begins with the next likeliest action, if a look could make it the best."""
    tool, probability = _other_opening(writer, asked, first.draft)
    if probability < _WORTH_A_TRY or probability * _MAX_ODDS <= first.weight * _CLEARLY:
        return None
    with suppress(DeclinedError):
        draft = await writer.draft(replace(asked, first=tool))
        if not draft.is_a_guess and (odds := await _odds(writer, asked, draft)):
            return _Weighed(draft, odds)
    return None


def _other_opening(writer: Writer, asked: Asked, draft: Draft) -> tuple[str, float]:
    found = []
    for token, probability in draft.answer.openings.items():
        longer = tuple(one for one in draft.answer.openings if len(one) > len(token))
        fitting = [
            n for n in asked.tools if token and n.startswith(token) and not n.startswith(longer)
        ]
        is_other = len(fitting) == 1 and fitting[0] != draft.calls[0].name
        if is_other and not writer.notation.tools[fitting[0]].read_only:
            found.append((fitting[0], probability))
    return max(found, key=lambda one: one[1], default=("", 0.0))
