"""An action that the person has called by its name, and that the model has not written."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.text import words_of
from robonix_pilot.planners.plan.notation import Notation, WrittenCall
from robonix_pilot.planners.plan.steps import IF, UNLESS


def passed_over(
    notation: Notation, calls: Sequence[WrittenCall], said: str
) -> tuple[int, str] | None:
    """Which call stands in its place, with the same arguments and more; and the action.

    Likewise, a model writes `if` for `unless`, which would turn the condition round.
    """
    heard, written = f" {' '.join(words_of(said))} ", {call.name for call in calls}
    actions = [name for name, tool in notation.tools.items() if not tool.read_only]
    named = [name for name in actions if f" {' '.join(words_of(name))} " in heard]
    is_turned_round = f" {UNLESS} " in heard and f" {IF} " not in heard and UNLESS not in written
    for index, call in enumerate(calls):
        if call.name == IF and is_turned_round:
            return index, UNLESS
        if call.name in actions and call.name not in named:
            for name in (one for one in named if one not in written):
                if set() < notation.parameters(name)[0].keys() < call.arguments.keys():
                    return index, name
    return None
