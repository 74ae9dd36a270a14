"""An action that the person has called by its name, and that the model has not written."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.text import words_of
from robonix_pilot.planners.plan.notation import Notation, WrittenCall


def passed_over(
    notation: Notation, calls: Sequence[WrittenCall], said: str
) -> tuple[int, str] | None:
    """Which call stands in its place, with the same arguments and more; and the action."""
    heard, written = f" {' '.join(words_of(said))} ", {call.name for call in calls}
    actions = [name for name, tool in notation.tools.items() if not tool.read_only]
    named = [name for name in actions if f" {' '.join(words_of(name))} " in heard]
    for index, call in enumerate(calls):
        if call.name in actions and call.name not in named:
            for name in (one for one in named if one not in written):
                if set() < notation.parameters(name)[0].keys() < call.arguments.keys():
                    return index, name
    return None
