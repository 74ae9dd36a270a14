"""The operator's rules for what may be called, and with which values."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import Capability, JsonObject, qualified_name, short_name
from robonix_pilot.core.conditions import Condition, Conditions
from robonix_pilot.core.geometry import Polygon
from robonix_pilot.core.hooks import Hook, RefusedError


@dataclass(frozen=True)
class Limit:
    min: float | None = None
    max: float | None = None
    enum: tuple[Any, ...] | None = None

    def violation(self, value: Any) -> str | None:
        if self.enum is not None and not any(_same(value, choice) for choice in self.enum):
            return f"must be one of {list(self.enum)}"
        if self.min is None and self.max is None:
            return None
        if type(value) is not int and not (type(value) is float and math.isfinite(value)):
            return "must be a finite number"
        if self.min is not None and value < self.min:
            return f"must be at least {self.min:g}"
        if self.max is not None and value > self.max:
            return f"must be at most {self.max:g}"
        return None


@dataclass(frozen=True)
class Rule:
    match: str  # a glob over contract ids, or over the names that the model calls
    deny: bool | None = None
    traits: JsonObject = field(default_factory=dict)  # as Traits.updated takes them
    limits: Mapping[str, Limit] = field(default_factory=dict)  # by dotted argument path
    guards: Mapping[str, Condition] = field(default_factory=dict)  # by the keys in GUARDS

    def matches(self, contract_id: str, name: str = "") -> bool:
        names = (contract_id, short_name(contract_id), name or contract_id)
        return any(fnmatchcase(one, self.match) for one in names)


@dataclass(frozen=True)
class StateSource:
    match: str  # the read-only capability that gives the reading
    max_age_s: float = 1.0


@dataclass(frozen=True)
class World:
    """What conditions can speak of."""

    state: Mapping[str, StateSource] = field(default_factory=dict)
    zones: Mapping[str, Polygon] = field(default_factory=dict)
    frame: str = "map"

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.state, self.zones, self.frame)


GUARDS = ("require", "while", "ensure")
POSE = "pose"  # the reading that tells where the robot is


DEFAULT_RULES = tuple(
    Rule(f"*/builtin/{name}", deny=True) for name in ("run_command", "write_file", "patch_file")
)


class Policy(Hook):
    """Later rules win. The defaults come first, so that an operator can lift them."""

    def __init__(self, rules: Sequence[Rule] = (), world: World | None = None) -> None:
        self.world = world or World()
        self.has_guards = any(rule.guards for rule in rules)
        self._own = tuple(rules)
        self._rules = DEFAULT_RULES + self._own
        self._matched: dict[tuple[str, str], list[Rule]] = {}

    def denies(self, contract_id: str, name: str = "") -> bool:
        verdicts = [
            rule.deny for rule in self.rules_for(contract_id, name) if rule.deny is not None
        ]
        return bool(verdicts) and verdicts[-1]

    def apply(self, capability: Capability, name: str = "") -> Capability:
        """Return the capability with the operator's traits on top of the provider's."""
        traits = capability.traits
        for rule in self.rules_for(capability.contract_id, name):
            traits = traits.updated(rule.traits)
        return dataclasses.replace(capability, traits=traits)

    def check(self, call: Call) -> None:
        """Raise RefusedError unless the call is allowed."""
        if self.denies(call.contract_id, call.name):
            raise RefusedError(f"the operator's policy does not allow {call.name}")
        for path, limit in self._limits(call.contract_id, call.name).items():
            for value in _values_at(call.arguments, path.split(".")):
                if violation := limit.violation(value):
                    raise RefusedError(f"policy: {path} {violation}, not {value!r:.60}")

    async def before(self, call: Call) -> None:
        self.check(call)

    def without_conditions(self) -> Policy:
        return Policy([dataclasses.replace(rule, guards={}) for rule in self._own])

    def guards(self, call: Call, kind: str) -> list[Condition]:
        """Those of every rule that matches: a later rule cannot lift a guard."""
        rules = self.rules_for(call.contract_id, call.name)
        return [rule.guards[kind] for rule in rules if kind in rule.guards]

    def rules_for(self, contract_id: str, name: str = "") -> list[Rule]:
        if (contract_id, name) not in self._matched:
            if len(self._matched) > 4096:
                self._matched.clear()
            found = [rule for rule in self._rules if rule.matches(contract_id, name)]
            self._matched[contract_id, name] = found
        return self._matched[contract_id, name]

    def idle_rules(self, capabilities: Sequence[Capability]) -> list[str]:
        """Describe each rule, limit and reading that has no effect, which is most often a typo."""
        found = []
        for rule in self._own:
            matched = [c for c in capabilities if rule.matches(c.contract_id, qualified_name(c))]
            if not matched:
                found.append(f"the policy rule '{rule.match}' matches no capability")
            named = [("limit", path) for path in rule.limits]
            named += [("condition's", f) for guard in rule.guards.values() for f in guard.arguments]
            found += [
                f"the policy {kind} '{path}' names no argument of '{rule.match}'"
                for kind, path in named
                if matched and not any(_declares(c.schema, path.split(".")) for c in matched)
            ]
        for name in self.world.state:
            try:
                self.source_of(name, capabilities)
            except RefusedError as problem:
                found.append(f"state.{name} {problem}")
        return found

    def gaps(self, capabilities: Sequence[Capability]) -> list[str]:
        """Describe each way of driving that gets past a limit on where the robot goes."""
        drives = [c for c in capabilities if _takes_a_goal(c) and not self.denies(c.contract_id)]
        rules = {c.short_name: self.rules_for(c.contract_id, qualified_name(c)) for c in drives}
        guarded = {
            name: {
                g.text for r in found for k, g in r.guards.items() if g.uses_goal and k != "ensure"
            }
            for name, found in rules.items()
        }
        limited = [name for name, found in rules.items() if any(map(_limits_position, found))]
        gaps = [
            f"the limit on the coordinates of {limited[0]} does not hold for {name}:"
            " use a `require` on `goal` for every way of driving"
            for name in (rules if limited else ())
            if name not in limited and not guarded[name]
        ]
        for text in sorted(set().union(*guarded.values())):
            if missed := [name for name, texts in guarded.items() if text not in texts]:
                gaps.append(f"`{text}` does not hold for {', '.join(missed)}: widen its match")
        if self.world.zones and POSE not in self.world.state:
            gaps.append(f"without the state `{POSE}`, the zones are not checked on the way")
        return gaps

    def source_of(self, reading: str, capabilities: Sequence[Capability]) -> Capability:
        """The capability that gives a reading. Raises RefusedError."""
        rule = Rule(self.world.state[reading].match)
        matched = [c for c in capabilities if rule.matches(c.contract_id, qualified_name(c))]
        if len(matched) != 1:
            raise RefusedError(f"needs one capability '{rule.match}', and there are {len(matched)}")
        if not self.apply(matched[0]).traits.read_only or matched[0].schema.get("required"):
            raise RefusedError(f"needs '{rule.match}' to be read-only, with no required argument")
        return matched[0]

    def _limits(self, contract_id: str, name: str) -> dict[str, Limit]:
        rules = self.rules_for(contract_id, name)
        return {path: limit for rule in rules for path, limit in rule.limits.items()}


def _takes_a_goal(capability: Capability) -> bool:
    has_position = '"x": {' in (text := json.dumps(capability.schema)) and '"y": {' in text
    moves = capability.traits.background and not (capability.traits.read_only or capability.then)
    return moves and (has_position or bool(capability.places))


def _limits_position(rule: Rule) -> bool:
    return any(path.rpartition(".")[2] in ("x", "y") for path in rule.limits)


def _same(value: Any, choice: Any) -> bool:
    return bool(value == choice) and isinstance(value, bool) == isinstance(choice, bool)


def _values_at(value: Any, path: Sequence[str]) -> Iterator[Any]:
    """Every value under the path; a list stands for each of its items."""
    if isinstance(value, list):
        for item in value:
            yield from _values_at(item, path)
    elif not path:
        yield value
    elif not isinstance(value, Mapping):
        # A provider may unpack JSON text itself, and so receive a value that was never checked.
        if value is not None:
            raise RefusedError(f"policy: '{path[0]}' must be given inside an object")
    elif path[0] in value:
        yield from _values_at(value[path[0]], path[1:])


def _declares(schema: Any, path: Sequence[str]) -> bool:
    """False only if the schema lists its properties and the path is not among them."""
    if not path or not isinstance(schema, Mapping):
        return True
    if "items" in schema:
        return _declares(schema["items"], path)
    properties = schema.get("properties")
    if not isinstance(properties, Mapping):
        return True
    return path[0] in properties and _declares(properties[path[0]], path[1:])
