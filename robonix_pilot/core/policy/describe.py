"""The operator's limits and zones, told to the model so that it plans within them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from robonix_pilot.core.policy.rules import ConditionScope, Target


def describe_rules(world: ConditionScope, targets: Iterable[Target]) -> str:
    """Empty if there are none."""
    applies: dict[str, list[str]] = {}
    for target in targets:
        for sentence in _sentences(target):
            applies.setdefault(sentence, []).append(target.name)
    lines = [f"- {', '.join(names)}: {sentence}" for sentence, names in applies.items()]
    lines += [
        f"- The zone '{name}' has the corners {json.dumps(corners)}."
        for name, corners in world.zones.items()
    ]
    title = "The operator's limits (`goal` is where a call drives to). Plan within them:"
    return "\n".join([title, *lines]) if lines else ""


def _sentences(target: Target) -> Iterator[str]:
    for path, limit in target.limits.items():
        yield f"{path} must be {limit}."
    guards = target.guards + target.next_guards
    for words, clauses in (
        ("starts only if", guards.require),
        ("is cancelled unless", guards.during),
        ("has failed unless, at its end,", guards.ensure),
        ("is done, and is stopped, once", guards.until),
        ("is cancelled unless, for each point on its way,", guards.zones),
    ):
        yield from (f"{words} {clause.text}" for clause in clauses)
    yield from (f"is done, and is stopped, once the answer is yes: {q}" for q in guards.questions)
