"""Read the operator's policy file. Whatever is unclear in it is an error, never a permission."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from robonix_pilot.core.capability import TRAIT_NAMES
from robonix_pilot.core.policy.keys import LimitKeys, LookKeys, PolicyKeys, RuleKeys
from robonix_pilot.core.policy.limits import Limit
from robonix_pilot.core.policy.rules import GUARDS, POSE, ConditionScope, Policy, Rule, zones_of
from robonix_pilot.core.state.cel_text import has_comment
from robonix_pilot.core.state.conditions import (
    MAX_CHARS,
    Condition,
    ConditionError,
    Conditions,
    Query,
)
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.scalars import NUMBER
from robonix_pilot.settings.yaml_file import Node

RULE_EFFECTS = ("deny", "limits", *GUARDS, *TRAIT_NAMES)
_VARIABLES = {"ensure": ("args", "goal", "result")}


def load_policy(path: Path | str) -> Policy:
    """The policy in the file, or the default one if `path` is empty. Raises ConfigError."""
    if not path:
        return Policy()
    given = PolicyKeys(yaml_file.load(path))
    if "state" not in given:  # a file may serve only `expect` and triggers
        given.node.mapping(required=["rules"])
    if "rules" in given and given["rules"].is_null:  # as in a file that was cut short
        raise given["rules"].error("rules has no value; write 'rules: []' if there are none")
    world = ConditionScope(given.state, given.zones, given.frame)
    return Policy([_rule(rule, world) for rule in given.rules], world)


def read_condition(
    node: Node, conditions: Conditions, variables: Collection[str] = (), message: str = ""
) -> Condition:
    """Raises ConfigError."""
    try:
        return conditions.compile(_cel_text(node), variables=variables, message=message)
    except ConditionError as error:
        raise node.error(f"{node.name}: {error}") from None


def read_query(node: Node, conditions: Conditions) -> Query:
    """Raises ConfigError."""
    try:
        return conditions.query(_cel_text(node))
    except ConditionError as error:
        raise node.error(f"{node.name}: {error}") from None


def _cel_text(node: Node) -> str:
    """YAML can fold lines into one, and a comment would then swallow the lines after it."""
    return node.unfolded_text() if has_comment(node.text()) else node.text()


def _rule(given: RuleKeys, world: ConditionScope) -> Rule:
    node = given.node
    if set(given).isdisjoint(RULE_EFFECTS):
        raise node.error("this rule does nothing; give it deny, limits, a condition or a trait")
    for key in given:
        if given[key].is_null:
            raise given[key].error(f"{key} has no value")
    if not given.match:
        raise given["match"].error('match is empty; "*" matches every capability')
    rule = Rule(
        match=given.match,
        deny=given.deny,
        traits=given.traits(),
        limits={path: _limit(limit) for path, limit in given.limits.items()},
        guards=_guards(given, world),
        question=_question(given.until),
        optional=given.optional_,
        where=f"{node.where}: ",
        content=node.content,
    )
    if zones_of(rule, of_a_drive=False) and POSE not in world.state:
        raise node.error(
            "a zone can be kept only if the robot's position is known: under `state`, add "
            f"`{POSE}: NAME`, where NAME is a capability that gives x and y, such as a `tf` entry"
        )
    return rule


def _guards(given: RuleKeys, world: ConditionScope) -> dict[str, Condition]:
    kinds = [kind for kind in GUARDS if kind in given]
    if "message" in given and not kinds:
        raise given["message"].error("message says why a guard has failed, and this rule has none")
    return {
        kind: read_condition(
            given[kind], world.conditions, _VARIABLES.get(kind, ("args", "goal")), given.message
        )
        for kind in kinds
        if not (kind == "until" and given[kind].is_mapping)
    }


def _question(until: Node | None) -> str:
    if until is None or not until.is_mapping:
        return ""
    given = LookKeys(until)
    if not 0 < len(given.look) <= MAX_CHARS:
        raise given["look"].error(f"look needs a question of at most {MAX_CHARS} characters")
    return given.look


def _limit(given: LimitKeys) -> Limit:
    if not list(given):
        raise given.node.error(f"the limit on {given.node.name} needs min, max or enum")
    high = given["max"].number(minimum=given.min) if "max" in given else None
    if given.enum is None:
        return Limit(given.min, high)
    if not given.enum:
        raise given["enum"].error("enum allows no value; to forbid the call, use 'deny: true'")
    return Limit(given.min, high, tuple(value for item in given.enum for value in _readings(item)))


def _readings(node: Node) -> tuple[object, ...]:
    """The file cannot tell whether the argument is the number 101 or the room named 101."""
    value = node.data()
    if not isinstance(value, str | int | float) or not NUMBER.fullmatch(text := node.text()):
        return (value,)
    return (yaml_file.parse(text, node.source).data(), text)
