"""Read the operator's policy file. Whatever is unclear in it is an error, never a permission."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from robonix_pilot.core.capability import TRAIT_NAMES, Traits
from robonix_pilot.core.geometry import Polygon, polygon_fault
from robonix_pilot.core.policy.limits import Limit
from robonix_pilot.core.policy.rules import GUARDS, POSE, ConditionScope, Policy, Rule, zones_of
from robonix_pilot.core.state.cel_text import has_comment
from robonix_pilot.core.state.conditions import Condition, ConditionError, Conditions
from robonix_pilot.core.state.reader import StateSource
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.scalars import NUMBER
from robonix_pilot.settings.yaml_file import Node

RULE_EFFECTS = ("deny", "limits", *GUARDS, *TRAIT_NAMES)
_TRAIT_READERS: dict[str, Callable[[Node], Any]] = {
    "resources": Node.texts,
    "timeout_s": Node.number,
    "retries": Node.number,
}
_VARIABLES = {"ensure": ("args", "goal", "result")}


def load_policy(path: Path | str) -> Policy:
    """The policy in the file, or the default one if `path` is empty. Raises ConfigError."""
    if not path:
        return Policy()
    root = yaml_file.load(path)
    top = root.mapping(("state", "zones", "frame", "rules"))
    if "state" not in top:  # a file may serve only `expect` and triggers
        root.mapping(("zones", "frame"), required=("rules",))
    if "rules" in top and top["rules"].is_null:  # as in a file that was cut short
        raise top["rules"].error("rules has no value; write 'rules: []' if there are none")
    state, zones = (top[key].mapping() if key in top else {} for key in ("state", "zones"))
    world = ConditionScope(
        {name: _source(node) for name, node in state.items()},
        {name: _zone(node) for name, node in zones.items()},
        top["frame"].text().strip().lstrip("/") if "frame" in top else "map",
    )
    rules = top["rules"].sequence() if "rules" in top else []
    return Policy([_rule(node, world) for node in rules], world)


def read_condition(
    node: Node, conditions: Conditions, variables: Collection[str] = (), message: str = ""
) -> Condition:
    """Raises ConfigError."""
    # YAML can fold lines into one, and a comment would then swallow the lines after it.
    text = node.unfolded_text() if has_comment(node.text()) else node.text()
    try:
        return conditions.compile(text, variables=variables, message=message)
    except ConditionError as error:
        raise node.error(f"{node.name}: {error}") from None


def read_traits(entries: Mapping[str, Node]) -> dict[str, Any]:
    """The traits of a rule, or of an entry in a capabilities file. Raises ConfigError."""
    return {name: _trait(entries[name]) for name in TRAIT_NAMES if name in entries}


def _trait(node: Node) -> Any:
    value = _TRAIT_READERS.get(node.name, Node.flag)(node)
    try:
        Traits().updated({node.name: value})
    except ValueError as error:
        raise node.error(str(error)) from None
    return value


def _source(node: Node) -> StateSource:
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", node.name):
        raise node.error(f"the name {node.name!r:.60} may have only letters, digits and _")
    if not node.is_mapping:
        return StateSource(node.text().strip())
    given = node.mapping((), required=("match", "max_age_s"))
    return StateSource(given["match"].text().strip(), given["max_age_s"].number(0.1, 60))


def _zone(node: Node) -> Polygon:
    corners = []
    for corner in node.sequence():
        if not corner.is_sequence or len(pair := corner.sequence()) != 2:
            raise corner.error(f"each corner of {node.name} must be [x, y]")
        corners.append((pair[0].number(-1e6, 1e6), pair[1].number(-1e6, 1e6)))
    if fault := polygon_fault(corners):
        raise node.error(f"the zone {node.name} {fault}")
    return corners


def _rule(node: Node, world: ConditionScope) -> Rule:
    entries = node.mapping(allowed=(*RULE_EFFECTS, "message", "optional"), required=("match",))
    if entries.keys().isdisjoint(RULE_EFFECTS):
        raise node.error("this rule does nothing; give it deny, limits, a condition or a trait")
    for entry in entries.values():
        if entry.is_null:
            raise entry.error(f"{entry.name} has no value")
    if not (match := entries["match"].text().strip()):
        raise entries["match"].error('match is empty; "*" matches every capability')
    limits = entries["limits"].mapping() if "limits" in entries else {}
    rule = Rule(
        match=match,
        deny=entries["deny"].flag() if "deny" in entries else None,
        traits=read_traits(entries),
        limits={path: _limit(entry) for path, entry in limits.items()},
        guards=_guards(entries, world),
        optional="optional" in entries and entries["optional"].flag(),
        where=f"{node.where}: ",
    )
    if zones_of(rule, of_a_drive=False) and POSE not in world.state:
        raise node.error(
            "a zone can be kept only if the robot's position is known: under `state`, add "
            f"`{POSE}: NAME`, where NAME is a capability that gives x and y, such as a `tf` entry"
        )
    return rule


def _guards(entries: Mapping[str, Node], world: ConditionScope) -> dict[str, Condition]:
    kinds = [kind for kind in GUARDS if kind in entries]
    if "message" in entries and not kinds:
        raise entries["message"].error(
            "message says why a guard has failed, and this rule has none"
        )
    message = " ".join(entries["message"].text().split()) if "message" in entries else ""
    return {
        kind: read_condition(
            entries[kind], world.conditions, _VARIABLES.get(kind, ("args", "goal")), message
        )
        for kind in kinds
    }


def _limit(node: Node) -> Limit:
    entries = node.mapping(allowed=("min", "max", "enum"))
    if not entries:
        raise node.error(f"the limit on {node.name} needs min, max or enum")
    low = entries["min"].number() if "min" in entries else None
    high = entries["max"].number(minimum=low) if "max" in entries else None
    if "enum" not in entries:
        return Limit(low, high)
    choices = tuple(value for item in entries["enum"].sequence() for value in _readings(item))
    if not choices:
        raise entries["enum"].error("enum allows no value; to forbid the call, use 'deny: true'")
    return Limit(low, high, choices)


def _readings(node: Node) -> tuple[object, ...]:
    """The file cannot tell whether the argument is the number 101 or the room named 101."""
    value = node.data()
    if not isinstance(value, str | int | float) or not NUMBER.fullmatch(text := node.text()):
        return (value,)
    return (yaml_file.parse(text, node.source).data(), text)
