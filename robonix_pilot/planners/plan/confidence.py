"""How likely it is that what the model wrote is what the person meant."""

from __future__ import annotations

import math
from collections.abc import Sequence

from robonix_pilot.core.language import _
from robonix_pilot.planners.plan.answer import Answer, Span
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import CANNOT, Notation, WrittenCall
from robonix_pilot.planners.plan.run_on import without_run_on
from robonix_pilot.planners.plan.steps import DeclinedError

# A small model declines too readily. So it may only where that is 16 times as likely as its best
# plan. If it would rather have declined, the plan is weighed against that.
DECLINE_BIAS = -math.log(16)
_DECLINE_WEIGHT = 0.25
_WORTH_ASKING = 0.3


def of_calls(notation: Notation, calls: Sequence[WrittenCall], answer: Answer) -> float:
    """That of its most doubtful choice, so a long plan is no less likely."""
    return answer.weakest_choice(_harmless(notation, calls))


def of_every_choice(notation: Notation, calls: Sequence[WrittenCall], answer: Answer) -> float:
    """Here it also counts which words a text begins with, though not where it ends."""
    starts = [(start + 1, start + 2) for call in calls for start, _ in call.spans.values()]
    return min(
        of_calls(notation, calls, answer), *(answer.probability_of([at]) for at in starts), 1
    )


def of_listed_values(notation: Notation, calls: Sequence[WrittenCall], answer: Answer) -> float:
    """That of the most doubtful value which is no free text."""
    listed = (
        answer.probability_of([(span[0] + 1, span[1] - 1)])
        for call in calls
        for name, span in call.spans.items()
        if not notation.is_free_text(call.name, name)
    )
    return min(listed, default=1.0)


def of_facts(
    notation: Notation, calls: Sequence[WrittenCall], answer: Answer, hearing: Hearing, earlier: str
) -> tuple[list[WrittenCall], float]:
    """The calls that count, too. `earlier` is the last goal. Raises DeclinedError."""
    harmless = _harmless(notation, calls)
    calls, run_on = without_run_on(calls, answer, hearing)
    named = [one for call in calls for names in call.names.values() for one in names]
    endings = [answer.after_first_token(span) for call in calls for span in call.endings]
    confidence = hearing.confidence(answer, named, [*harmless, *endings, *run_on], earlier)
    return calls, confidence


def declining(answer: Answer) -> float:
    """The probability of a decline, if that was likeliest before the bias. Otherwise 0."""
    probability = answer.openings.get(CANNOT, 0.0)
    return probability if probability == max(answer.openings.values(), default=0.0) else 0.0


def _harmless(notation: Notation, calls: Sequence[WrittenCall]) -> list[Span]:
    """Where doubt does not count.

    "The cup" or "my cup" moves the robot alike, and the grammar leaves no choice about the name of
    a required argument.
    """
    spans = []
    for call in calls:
        spans += [at for name, at in call.spans.items() if notation.is_free_text(call.name, name)]
        spans += [*call.labels.values(), *(place.span for place in call.places)]
    return spans


def against_declining(answer: Answer, confidence: float) -> float:
    """Raises DeclinedError."""
    if not (probability := declining(answer)):
        return confidence
    confidence = min(confidence, answer.probability_of([(0, 1)]))
    confidence /= 1 - probability + probability * _DECLINE_WEIGHT
    if confidence < _WORTH_ASKING:
        raise DeclinedError(_("I cannot do that."))
    return confidence
