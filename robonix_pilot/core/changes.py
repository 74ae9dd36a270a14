"""What a reload has changed, in words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.user_files import UserFiles

MAX_NAMES = 20


def changes_of(subject: str, old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """One line, or none if they are the same."""
    kinds = {
        "added": [name for name in new if name not in old],
        "changed": [name for name in new if name in old and new[name] != old[name]],
        "removed": [name for name in old if name not in new],
    }
    parts = [f"{kind} {_listed(names)}" for kind, names in kinds.items() if names]
    return [f"{subject}: {'; '.join(parts)}"] if parts else []


def changes_between(old: UserFiles, new: UserFiles) -> list[str]:
    before, after = old.policy.world, new.policy.world
    rules = changes_of("rules", _rules(old.policy), _rules(new.policy))
    if not rules and _order(old.policy) != _order(new.policy):
        rules = ["rules: changed their order"]
    return [
        *rules,
        *changes_of("zones", before.zones, after.zones),
        *([f"zones: their frame is now {after.frame}"] if before.frame != after.frame else []),
        *changes_of("readings", before.state, after.state),
        *changes_of("routines", _routines(old), _routines(new)),
    ]


def _order(policy: Policy) -> list[str]:
    return [rule.content for rule in policy.rules]


def _rules(policy: Policy) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for rule in policy.rules:
        if rule.content:
            found.setdefault(rule.match, []).append(rule.content)
    return found


def _routines(files: UserFiles) -> dict[str, object]:
    """A compiled condition equals no other, so its text stands for it."""
    return {
        one.name: (replace(one, expect=None), one.expect and one.expect.text)
        for one in files.routines
    }


def _listed(names: list[str]) -> str:
    more = len(names) - MAX_NAMES
    return ", ".join(names[:MAX_NAMES]) + (f" and {more} more" if more > 0 else "")
