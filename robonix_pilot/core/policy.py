"""The operator's rules for what may be called, and with which values."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import Capability, JsonObject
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
    match: str  # a glob over contract ids
    deny: bool | None = None
    traits: JsonObject = field(default_factory=dict)  # as Traits.updated takes them
    limits: Mapping[str, Limit] = field(default_factory=dict)  # by dotted argument path


DEFAULT_RULES = tuple(
    Rule(f"*/builtin/{name}", deny=True) for name in ("run_command", "write_file", "patch_file")
)


class Policy(Hook):
    """Later rules win. The defaults come first, so that an operator can lift them."""

    def __init__(self, rules: Sequence[Rule] = ()) -> None:
        self._own = tuple(rules)
        self._rules = DEFAULT_RULES + self._own

    def denies(self, contract_id: str) -> bool:
        verdicts = [rule.deny for rule in self._matching(contract_id) if rule.deny is not None]
        return bool(verdicts) and verdicts[-1]

    def apply(self, capability: Capability) -> Capability:
        """Return the capability with the operator's traits on top of the provider's."""
        traits = capability.traits
        for rule in self._matching(capability.contract_id):
            traits = traits.updated(rule.traits)
        return dataclasses.replace(capability, traits=traits)

    def check(self, call: Call) -> None:
        """Raise RefusedError unless the call is allowed."""
        if self.denies(call.contract_id):
            raise RefusedError(f"the operator's policy does not allow {call.name}")
        for path, limit in self._limits(call.contract_id).items():
            for value in _values_at(call.arguments, path.split(".")):
                if violation := limit.violation(value):
                    raise RefusedError(f"policy: {path} {violation}, not {value!r:.60}")

    async def before(self, call: Call) -> None:
        self.check(call)

    def idle_rules(self, capabilities: Sequence[Capability]) -> list[str]:
        """Describe each rule and limit that has no effect, which is most often a typo."""
        found = []
        for rule in self._own:
            matched = [c for c in capabilities if fnmatchcase(c.contract_id, rule.match)]
            if not matched:
                found.append(f"the policy rule '{rule.match}' matches no capability")
            found += [
                f"the policy limit '{path}' names no argument of '{rule.match}'"
                for path in rule.limits
                if matched and not any(_declares(c.schema, path.split(".")) for c in matched)
            ]
        return found

    def _matching(self, contract_id: str) -> list[Rule]:
        return [rule for rule in self._rules if fnmatchcase(contract_id, rule.match)]

    def _limits(self, contract_id: str) -> dict[str, Limit]:
        rules = self._matching(contract_id)
        return {path: limit for rule in rules for path, limit in rule.limits.items()}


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
