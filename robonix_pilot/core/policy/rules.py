"""The operator's rules for what may be called, with which values, and in which state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from robonix_pilot.core.builtin_tools import ALWAYS_USABLE
from robonix_pilot.core.capability import Capability, JsonObject, Traits, qualified_name
from robonix_pilot.core.geometry import Polygon
from robonix_pilot.core.policy.limits import Limit
from robonix_pilot.core.state.conditions import Clause, Condition, Conditions
from robonix_pilot.core.state.reader import StateSource

GUARDS = ("require", "while", "ensure", "until")
POSE = "pose"  # the reading that tells where the robot is
BASE = "base"  # the resource that a drive holds


@dataclass(frozen=True)
class Rule:
    match: str  # a glob over contract ids, or over the names that the model calls
    deny: bool | None = None
    traits: JsonObject = field(default_factory=dict)  # as Traits.updated takes them
    limits: Mapping[str, Limit] = field(default_factory=dict)  # by dotted argument path
    guards: Mapping[str, Condition] = field(default_factory=dict)  # by the keys in GUARDS
    question: str = ""  # of `until: {look: ...}`
    optional: bool = False  # it may match nothing
    where: str = ""  # its file and line
    content: str = ""  # the same for the same rule, wherever it stands in its file

    def matches(self, capability: Capability, name: str = "") -> bool:
        if not (names := _names_of(capability.provider_id, capability.contract_id)):
            return False
        if self._is_plain:  # each rule meets each tool, and there may be thousands of pairs
            return self.match in names or self.match == name
        return any(fnmatchcase(one, self.match) for one in (*names, name) if one)

    @cached_property
    def _is_plain(self) -> bool:
        return bool(self.match) and set("*?[").isdisjoint(self.match)

    def clauses(self, *kinds: str) -> list[Clause]:
        return [one for kind in kinds if kind in self.guards for one in self.guards[kind].clauses]


@dataclass(frozen=True)
class ConditionScope:
    """What conditions can speak of."""

    state: Mapping[str, StateSource] = field(default_factory=dict)
    zones: Mapping[str, Polygon] = field(default_factory=dict)
    frame: str = "map"

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.state, self.zones, self.frame)


@dataclass(frozen=True)
class Guards:
    require: tuple[Clause, ...] = ()
    during: tuple[Clause, ...] = ()  # `while`
    ensure: tuple[Clause, ...] = ()
    until: tuple[Clause, ...] = ()  # the work is done when all of these hold
    zones: tuple[Clause, ...] = ()  # these must hold for each point on the way
    questions: tuple[str, ...] = field(default=(), kw_only=True)  # a part of `until`

    def __iter__(self) -> Iterator[Clause]:
        return (clause for kind in self._kinds for clause in kind)

    def __bool__(self) -> bool:
        return any(self._kinds) or bool(self.questions)

    def __add__(self, other: Guards) -> Guards:
        pairs = zip(self._kinds, other._kinds, strict=True)
        questions = tuple(dict.fromkeys(self.questions + other.questions))
        return Guards(*(_once(own + more) for own, more in pairs), questions=questions)

    def without(self, clauses: Iterable[Clause]) -> Guards:
        texts = {clause.text for clause in clauses}
        kept = (tuple(one for one in kind if one.text not in texts) for kind in self._kinds)
        return Guards(*kept, questions=self.questions)

    @property
    def _kinds(self) -> tuple[tuple[Clause, ...], ...]:
        return self.require, self.during, self.ensure, self.until, self.zones


@dataclass(frozen=True)
class Target:
    """What a name resolves to: a capability, with all that the policy says of it."""

    name: str
    capability: Capability  # with the operator's traits on top of the provider's
    denied: bool = False
    limits: Mapping[str, Limit] = field(default_factory=dict)
    guards: Guards = Guards()
    next_guards: Guards = Guards()  # of a composite capability: for the drive that it makes
    policy: Policy | None = field(default=None, compare=False, repr=False)  # that has said all this

    def narrowed(self, other: Target) -> Target:
        """What both allow, of the same capability."""
        traits = _narrowed(self.capability.traits, other.capability.traits)
        limits = dict(self.limits)
        for path, limit in other.limits.items():
            limits[path] = limits.get(path, limit).narrowed(limit)
        return replace(
            self,
            capability=replace(self.capability, traits=traits),
            denied=self.denied or other.denied,
            limits=limits,
            guards=self.guards + other.guards,
            next_guards=self.next_guards + other.next_guards,
        )


DEFAULT_RULES = tuple(
    Rule(f"*/builtin/{name}", deny=True, optional=True)
    for name in ("run_command", "write_file", "patch_file")
)


class Policy:
    """Later rules win. The defaults come first, so that an operator can lift them."""

    def __init__(self, rules: Sequence[Rule] = (), world: ConditionScope | None = None) -> None:
        self.world = world or ConditionScope()
        self.rules = (*DEFAULT_RULES, *rules)

    def for_dry_run(self) -> Policy:
        """With no robot there is no state to read, and a rule may match nothing."""
        return Policy([replace(rule, guards={}, question="", optional=True) for rule in self.rules])

    def targets(self, named: Mapping[str, Capability]) -> dict[str, Target]:
        """A zone holds for each capability that can move the part which its rule is about."""
        targets = {name: self.target(capability, name) for name, capability in named.items()}
        for rule in self.rules:
            matched = [
                target.capability
                for name, target in targets.items()
                if rule.guards and can_move(target.capability) and rule.matches(named[name], name)
            ]
            if zones := zones_of(rule, any(one.traits.background for one in matched)):
                held = {resource for one in matched for resource in one.traits.resources}
                parts = held if held and BASE not in held else {BASE}
                for name, target in targets.items():
                    holds = not parts.isdisjoint(target.capability.traits.resources)
                    if can_move(target.capability) and (holds or target.capability in matched):
                        targets[name] = _within(target, zones)
        return targets

    def target(self, capability: Capability, name: str = "") -> Target:
        """By the rules that match it. `targets` adds the zones."""
        rules = [rule for rule in self.rules if rule.matches(capability, name)]
        denied, traits, limits = False, capability.traits, dict[str, Limit]()
        for rule in rules:
            denied = denied if rule.deny is None else rule.deny
            traits = traits.updated(rule.traits)
            for path, limit in rule.limits.items():
                limits[path] = limits.get(path, Limit()).updated(limit)
        capability = replace(capability, traits=traits)
        guards = sum((_guards(rule, capability) for rule in rules), Guards())
        # A read drives nowhere. Nor does a routine, whose own calls are each checked.
        of_goal = [] if can_move(capability) else [one for one in guards if one.uses_goal]
        own = guards.without(of_goal)
        next_guards = replace(guards.without(own), questions=()) if capability.then else Guards()
        name = name or capability.short_name
        return Target(name, capability, denied, limits, own, next_guards, self)


@lru_cache(maxsize=8192)
def _names_of(provider_id: str, contract_id: str) -> tuple[str, ...]:
    """Those by which a rule can match a capability."""
    capability = Capability(provider_id, contract_id, "", {})
    names = (contract_id, capability.short_name, qualified_name(capability))
    if not capability.is_local:
        return names
    return () if contract_id in ALWAYS_USABLE else (*names, f"{provider_id}/{contract_id}")


def can_move(capability: Capability) -> bool:
    return not (capability.traits.read_only or capability.then or capability.is_local)


def zones_of(rule: Rule, of_a_drive: bool) -> tuple[Clause, ...]:
    """The clauses that say where the robot may be. `pick` only in the kitchen is none of them."""
    of_goal = [one for one in rule.clauses("require", "while") if one.zones and one.uses_goal]
    of_pose = [one for one in rule.clauses("while") if one.zones and POSE in one.reads]
    return _once([*of_goal, *(of_pose if of_a_drive else ())])


def _guards(rule: Rule, capability: Capability) -> Guards:
    questions = (rule.question,) if rule.question else ()
    guards = Guards(*(tuple(rule.clauses(kind)) for kind in GUARDS), questions=questions)
    if rule.match.rpartition("/")[2] == "*" and not capability.traits.background:
        # A rule for everything does not say that this call has a goal. Its way is still watched.
        return guards.without(zones_of(rule, of_a_drive=False))
    return guards


def _within(target: Target, zones: tuple[Clause, ...]) -> Target:
    capability = target.capability
    if not capability.sets_pose:
        return replace(target, guards=target.guards + Guards(zones=zones))
    # A false pose would move the zones, and only a person can tell that it is true.
    if capability.traits.needs_approval is None:
        capability = replace(capability, traits=replace(capability.traits, needs_approval=True))
    return replace(target, capability=capability)


def _narrowed(one: Traits, other: Traits) -> Traits:
    if one == other:
        return one
    return replace(
        one,
        read_only=one.read_only and other.read_only,
        concurrent_safe=one.may_overlap and other.may_overlap,
        destructive=one.destructive or other.destructive,
        needs_approval=one.waits_for_approval or other.waits_for_approval,
        start_early=one.start_early and other.start_early,
        resources=tuple(dict.fromkeys([*one.resources, *other.resources])),
        timeout_s=min(filter(None, [one.timeout_s, other.timeout_s]), default=None),
        retries=min(one.retries, other.retries),
    )


def meaning_of(clause: Clause) -> tuple[str, str]:
    """After a reload, the same words may speak of a zone with other corners."""
    return clause.text, repr(clause.zones)


def _once(clauses: Iterable[Clause]) -> tuple[Clause, ...]:
    return tuple({meaning_of(clause): clause for clause in clauses}.values())
