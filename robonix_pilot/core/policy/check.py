"""Which parts of a policy cannot be applied to a robot. Most often the cause is a typo."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from robonix_pilot.core.builtin_tools import ALWAYS_USABLE
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.geometry import points_in
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.limits import declares
from robonix_pilot.core.policy.rules import GUARDS, Policy, Rule, Target, can_move


@dataclass(frozen=True)
class Problem:
    message: str
    unmatched: str = ""  # the pattern, if what is wrong is that it matches nothing
    of_a_reading: bool = False  # its guards count as false, so nothing else need be blocked


class PolicyCheck:
    """What could be applied once stays good: a provider that goes away is no typo."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._met: set[tuple[str, ...]] = set()
        self._absent: set[tuple[str, ...]] = set()  # met once, but not at the latest look

    def followed_by(self, policy: Policy) -> PolicyCheck:
        """For a reload. It trusts what this one has met, of a capability that is absent now."""
        check = PolicyCheck(policy)
        check._met = set(self._absent)
        return check

    def problems(self, capabilities: Sequence[Capability]) -> list[Problem]:
        found, self._absent = [], set()
        for rule in self._policy.rules:
            for subject, message in _rule_findings(rule, capabilities):
                if not message:
                    self._met.add((rule.match, *subject))
                elif (rule.match, *subject) in self._met:
                    self._absent.add((rule.match, *subject))
                else:
                    found.append(Problem(f"{rule.where}{message}", "" if subject else rule.match))
        for name, source in self._policy.world.state.items():
            try:
                source_of(self._policy, name, capabilities)
            except RefusedError as error:
                absent = not named_by(source.match, capabilities)
                message = f"the policy's state.{name} {error}"
                found.append(Problem(message, source.match if absent else "", of_a_reading=True))
        return found


def named_by(match: str, capabilities: Sequence[Capability]) -> list[Capability]:
    """As a rule matches them, or else by the last part of the contract id."""
    return [one for one in capabilities if Rule(match).matches(one)] or [
        one for one in capabilities if one.contract_id.rpartition("/")[2] == match
    ]


def source_of(policy: Policy, reading: str, capabilities: Sequence[Capability]) -> Capability:
    """The capability that gives a reading. Raises RefusedError."""
    if reading not in policy.world.state:
        raise RefusedError("is no longer in the files")
    match = policy.world.state[reading].match
    matched = named_by(match, capabilities)
    if len(matched) != 1:
        advice = "" if matched else _advice(match, capabilities)
        raise RefusedError(f"needs one capability '{match}', and there are {len(matched)}{advice}")
    target = policy.target(matched[0])
    traits = target.capability.traits
    if not traits.read_only or matched[0].schema.get("required"):
        raise RefusedError(f"needs '{match}' to be read-only, with no required argument")
    if target.denied:
        raise RefusedError(f"needs '{match}', which a rule denies: add one with `deny: false`")
    if traits.waits_for_approval:
        raise RefusedError(
            f"is read with nobody there to approve '{match}': add `needs_approval: false` for it"
        )
    return matched[0]


def always_false(target: Target, arguments: JsonObject) -> str:
    """Why a guard refuses this call whatever the robot's state is. Empty if none does."""
    guards, goals = target.guards, list(points_in(arguments, target.capability.places))
    causes = (
        clause.why_false({}, arguments, goal)
        for clause in (*guards.require, *guards.during, *guards.zones)
        for goal in (goals if clause.uses_goal else [None])
        if not clause.reads and clause.evaluate({}, arguments, goal) is False
    )
    return next((f"policy: {cause}" for cause in causes), "")


def gaps(policy: Policy, capabilities: Sequence[Capability]) -> list[str]:
    """Advice: a bound on coordinates holds for what it matches. Only a zone holds for all."""
    targets = [policy.target(one) for one in capabilities if _takes_a_goal(one)]
    bounds = {
        target.name: {f"the limit on {p}" for p in target.limits if p.split(".")[-1] in ("x", "y")}
        | {
            f"`{clause.text}`"
            for clause in (*target.guards.require, *target.guards.during)
            if clause.uses_goal and not clause.zones
        }
        for target in targets
        if not target.denied
    }
    return [
        f"{bound} does not hold for {', '.join(missed)}: a zone would hold for each way of driving"
        for bound in sorted(set().union(*bounds.values()))
        if (missed := [name for name, own in bounds.items() if bound not in own])
    ]


def _rule_findings(
    rule: Rule, capabilities: Sequence[Capability]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each thing that the rule needs, and what is wrong with it, if anything."""
    matched = [one for one in capabilities if rule.matches(one)]
    if not matched:
        if not rule.optional:
            cause = f"the rule '{rule.match}' matches no capability"
            advice = _advice(rule.match, capabilities)
            yield (), f"{cause}, and is not `optional: true`{advice}"
        return
    yield (), ""
    if rule.optional and "*" in rule.match:
        return  # the capability that has the argument may be the one that is absent
    clauses = rule.clauses(*GUARDS)
    for path in (*rule.limits, *(name for clause in clauses for name in clause.arguments)):
        known = any(declares(one.schema, path.split(".")) is not False for one in matched)
        names = sorted({name for one in matched for name in one.schema.get("properties", ())})
        cause = f"'{rule.match}' has no argument '{path}'; it has: {', '.join(names) or 'none'}"
        yield (path,), "" if known else cause
    if any(clause.uses_goal for clause in clauses):
        # A capability that is only promised has no description yet, and may drive.
        drives = any(can_move(one) or one.then or not one.description for one in matched)
        yield ("goal", ""), "" if drives else f"'{rule.match}' does not drive, so it has no `goal`"


def _advice(match: str, capabilities: Sequence[Capability]) -> str:
    wanted = match.rpartition("/")[2]
    if wanted in ALWAYS_USABLE:
        return f"; no rule applies to {wanted}"
    close = difflib.get_close_matches(wanted, [one.short_name for one in capabilities])
    return f"; did you mean '{close[0]}'?" if close else ""


def _takes_a_goal(capability: Capability) -> bool:
    has_position = '"x": {' in (text := json.dumps(capability.schema)) and '"y": {' in text
    drives = capability.traits.background and can_move(capability)
    return drives and (has_position or bool(capability.places))
