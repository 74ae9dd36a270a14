"""A small model may not stop when each thing has its place, and then places things again."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.planners.plan.answer import Answer, Span
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import THEN, WrittenCall

_SURE_TO_GO_ON = 0.5
_FORCED = 0.05


def without_run_on(
    calls: Sequence[WrittenCall], answer: Answer, hearing: Hearing
) -> tuple[list[WrittenCall], list[Span]]:
    """The calls that count, and where the others stand.

    A fact does not count if it has no new thing of the sentence, and the model nearly ended before
    it. But if it wanted another name there, the person may have named a thing that the robot lacks.
    """
    kept: list[WrittenCall] = []
    dropped: list[Span] = []
    placed: set[tuple[str, str]] = set()
    runs_on = False
    for call in calls:
        names = [one for listed in call.names.values() for one in listed]
        things = {(call.name, hearing.name(one)) for one in names if one.in_list}
        adds = any(hearing.has(thing) for _, thing in things - placed)
        joint = call.labels.get(THEN)
        if things and joint and not adds and any(hearing.has(thing) for _, thing in placed):
            runs_on = runs_on or answer.probability_of([joint]) < _SURE_TO_GO_ON
            is_forced = any(answer.probability_of([one.written.span]) < _FORCED for one in names)
            if runs_on and not is_forced:
                dropped.append((joint[0], names[-1].written.span[1] + (call is calls[-1])))
                continue
        runs_on = False
        placed |= things
        kept.append(call)
    return kept, dropped


def gives_a_thing_two_places(calls: Sequence[WrittenCall]) -> bool:
    """A model does that far more often than a person, as for "in the fridge, on a shelf"."""
    places: dict[tuple[str, str], set[str]] = {}
    for call in (one for one in calls if len(one.names) > 1):
        things, *rest = call.arguments.values()
        for thing in things:
            places.setdefault((call.name, thing), set()).add(repr(rest))
    return any(len(found) > 1 for found in places.values())
