"""The operator's limits and zones, told to the model so that it plans within them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.policy import Limit, Policy

_GUARDS = {
    "require": "starts only if",
    "while": "is cancelled unless",
    "ensure": "has failed unless, at its end,",
}


def describe_rules(policy: Policy, tools: Mapping[str, Capability]) -> str:
    """Empty if there are none."""
    applies: dict[str, list[str]] = {}
    for name, capability in sorted(tools.items()):
        for sentence in _sentences(policy, name, capability):
            applies.setdefault(sentence, []).append(name)
    lines = [f"- {', '.join(names)}: {sentence}" for sentence, names in applies.items()]
    lines += [
        f"- The zone '{name}' has the corners {json.dumps(corners)}."
        for name, corners in policy.world.zones.items()
    ]
    title = "The operator's limits (`goal` is where a call drives to). Plan within them:"
    return "\n".join([title, *lines]) if lines else ""


def _sentences(policy: Policy, name: str, capability: Capability) -> Iterator[str]:
    rules = policy.rules_for(capability.contract_id, name)
    for path, limit in {path: one for rule in rules for path, one in rule.limits.items()}.items():
        yield f"{path} must be {_range(limit)}."
    for rule in rules:
        for kind, condition in rule.guards.items():
            if not (condition.uses_goal and capability.traits.read_only):
                yield f"{_GUARDS[kind]} {condition.text}"


def _range(limit: Limit) -> str:
    parts = [] if limit.enum is None else [f"one of {json.dumps(limit.enum, ensure_ascii=False)}"]
    parts += [] if limit.min is None else [f"at least {limit.min:g}"]
    parts += [] if limit.max is None else [f"at most {limit.max:g}"]
    return " and ".join(parts)
