"""How likely it is that what the model wrote is what the person meant."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from robonix_pilot.core.language import _
from robonix_pilot.planners.plan.answer import Answer, Span
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import CANNOT, SETTLED, Notation, WrittenCall
from robonix_pilot.planners.plan.run_on import without_run_on
from robonix_pilot.planners.plan.spoken_names import WORD
from robonix_pilot.planners.plan.steps import CONDITIONS, DeclinedError

# A small model declines too readily. So it may only where that is 16 times as likely as its best
# plan. If it would rather have declined, the plan is weighed against that.
DECLINE_BIAS = -math.log(16)
_DECLINE_WEIGHT = 0.25
_WORTH_ASKING = 0.3
_UNSAID_WEIGHT = 0.5  # a model that needs a destination takes "me", which nobody has said
_SURE_TO_GO_ON = 0.7
_FORCED = 0.3


def of_calls(notation: Notation, calls: Sequence[WrittenCall], answer: Answer, said: str) -> float:
    """That of its most doubtful choice, so a long plan is no less likely."""
    end = calls[-1].end
    cut_off = [(end, len(answer.text) + 1)] if answer.text[end:].strip() else []
    weakest = answer.weakest_choice([*_harmless(notation, calls), *cut_off])
    confidence = min(weakest, *(of_call(notation, call, answer) for call in calls))
    texts = {value for call in calls for value in _texts(notation, call).values()}
    unsaid = (texts & notation.constants) - notation.implied - set(WORD.findall(said.casefold()))
    return confidence * (_UNSAID_WEIGHT if unsaid else 1)


def of_call(notation: Notation, call: WrittenCall, answer: Answer) -> float:
    """That of its name, or of its most doubtful text."""
    span = call.start, call.start + len(call.name)
    of_name = 1.0 if SETTLED in call.labels else answer.probability_of([span])
    texts = _texts(notation, call).items()
    return min([of_name, *(_of_text(answer, call.spans[name], text) for name, text in texts)])


def _of_text(answer: Answer, span: Span, text: str) -> float:
    """Only its first word counts, and that less: mostly the doubt is "cup" against "my cup"."""
    start, words = span[0] + 1, text.split()
    rivals = answer.rivals_at(start).items()
    fitting = sum(p for token, p in rivals if token and any(w.startswith(token) for w in words))
    return math.sqrt(max(fitting, answer.probability_of([(start, start + 1)])))


def _texts(notation: Notation, call: WrittenCall) -> dict[str, str]:
    """Those that the model has chosen, and that say what the robot acts on."""
    if notation.tools[call.name].read_only:
        return {}
    return {
        name: str(value)
        for name, value in call.arguments.items()
        if name in call.spans and notation.is_free_text(call.name, name)
    }


def without_afterthought(
    notation: Notation, calls: Sequence[WrittenCall], answer: Answer
) -> list[WrittenCall]:
    """A model that has nearly ended may go on, and then has nothing fitting to write."""
    for index, (before, call) in enumerate(itertools.pairwise(calls), 1):
        goes_on = answer.probability_of([(before.end, call.start - 1)])
        is_free = not any(one.name in CONDITIONS for one in calls)
        if is_free and goes_on < _SURE_TO_GO_ON and of_call(notation, call, answer) < _FORCED:
            return list(calls[:index])
    return list(calls)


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
