"""Read the operator's policy file. Whatever is unclear in it is an error, never a permission."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from robonix_pilot.core.capability import TRAIT_NAMES, Traits
from robonix_pilot.core.policy import Limit, Policy, Rule
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.scalars import NUMBER
from robonix_pilot.settings.yaml_file import Node

_TRAIT_READERS: dict[str, Callable[[Node], Any]] = {
    "resources": Node.texts,
    "timeout_s": Node.number,
}


def load_policy(path: Path | str) -> Policy:
    """The policy in the file, or the default one if `path` is empty. Raises ConfigError."""
    if not path:
        return Policy()
    rules = yaml_file.load(path).mapping(allowed=(), required=("rules",))["rules"]
    if rules.is_null:  # as in a file that was cut short
        raise rules.error("rules has no value; write 'rules: []' if there are none")
    return Policy([_rule(node) for node in rules.sequence()])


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


def _rule(node: Node) -> Rule:
    entries = node.mapping(allowed=("deny", "limits", *TRAIT_NAMES), required=("match",))
    if len(entries) == 1:
        raise node.error("this rule does nothing; give it deny, limits or a trait")
    for entry in entries.values():
        if entry.is_null:
            raise entry.error(f"{entry.name} has no value")
    if not (match := entries["match"].text().strip()):
        raise entries["match"].error('match is empty; "*" matches every capability')
    limits = entries["limits"].mapping() if "limits" in entries else {}
    return Rule(
        match=match,
        deny=entries["deny"].flag() if "deny" in entries else None,
        traits=read_traits(entries),
        limits={path: _limit(entry) for path, entry in limits.items()},
    )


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
