"""The tools that can be called, and the first steps of a call's path: resolve, and the policy."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from robonix_pilot.core.builtin_tools import FIND_ROUTINES, NOT_IN_PROGRAMS
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import SCHEMA_KEY, Capability, JsonObject, qualified_name
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.events import ToolsOffered
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.check import source_of
from robonix_pilot.core.policy.describe import describe_rules
from robonix_pilot.core.policy.limits import check_limits
from robonix_pilot.core.policy.rules import Guards, Policy, Target
from robonix_pilot.core.repeating import is_drive
from robonix_pilot.core.schemas import decode_by_schema, with_defaults
from robonix_pilot.core.text import parse_object, shorten
from robonix_pilot.core.tools.builtins import Builtins
from robonix_pilot.core.tools.search import ToolSearch

MAX_NAME = 64
MAX_ROUTINES_SHOWN = 64  # more would crowd the context
ROUTINES_FOUND = 16
# With one of these a schema says for itself which further arguments it takes.
_OPEN_ENDED = {"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"}
# These refuse a value, and not a spelling: a call with another value asks for something else.
_BOUNDS = {"enum", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}


class MalformedError(RefusedError):
    """The call is rejected for its form, and not for what it asks."""


@dataclass(frozen=True)
class Resolved:
    call: Call
    target: Target
    refusal: RefusedError | None = None


class Toolbox:
    """Immutable, and kept for as long as the capabilities stay the same."""

    def __init__(
        self,
        offered: Sequence[Capability],
        builtins: Builtins,
        policy: Policy,
        json_depth: int = 32,
        *,
        earlier: Policy | None = None,
    ) -> None:
        """A call has to pass the `earlier` policy too, with which its task began."""
        self.offered, self.builtins = offered, builtins
        self._policy = policy
        self._json_depth = json_depth
        self._validators: dict[str, Any] = {}
        self._sources: dict[str, Target] = {}
        local = [*builtins.tools, *(routine.capability for routine in builtins.routines)]
        robots = _name_all([_as_served(one) for one in offered], builtins.reserved)
        named = {one.contract_id: one for one in local} | robots
        self._routines = {routine.name: routine for routine in builtins.routines}
        self._targets = policy.targets(named)
        for name, target in earlier.targets(named).items() if earlier else ():
            self._targets[name] = self._targets[name].narrowed(target)
        for routine in builtins.routines:
            target, expect = self._targets[routine.name], routine.expect
            guards = target.guards + Guards(ensure=expect.clauses if expect else ())
            self._targets[routine.name] = replace(target, guards=guards)
        allowed = [target for _, target in sorted(self._targets.items()) if not target.denied]
        every = [self._as_tool(target) for target in allowed]
        self.tools = tuple(t for t in every if not (t.builtin and t.name in builtins.unlisted))
        self.functions = tuple(t for t in every if not (t.builtin and t.name in NOT_IN_PROGRAMS))
        self._finder = [t for t in every if t.builtin and t.name == FIND_ROUTINES.contract_id]
        self._listed_routines = [tool for tool in self.tools if tool.name in self._routines]
        self._room = MAX_ROUTINES_SHOWN  # for routines, beside the other tools
        if builtins.max_tools:
            others = len(self.tools) - len(self._listed_routines)
            self._room = min(self._room, builtins.max_tools - others)

    @cached_property
    def rules_text(self) -> str:
        return self._rules_of(self.tools)

    def shown(self, wishes: Sequence[str]) -> tuple[tuple[Tool, ...], str]:
        """A planner's tools and their rules. Of too many routines, those that suit the wishes.

        The last wish counts most. Each routine can be called, whether it is shown or not.
        """
        if len(self._listed_routines) <= max(self._room, 0):
            return self.tools, self.rules_text
        suited = (tool.name for words in reversed(wishes) for tool in self.routines_for(words))
        room = max(self._room - len(self._finder), 0)
        chosen = set(list(dict.fromkeys(suited))[:room])
        tools = [t for t in self.tools if t.name in chosen or t.name not in self._routines]
        tools += self._finder if room else []
        return tuple(tools), self._rules_of(tools)

    def routines_for(self, words: str) -> list[Tool]:
        return self._search.best(words, ROUTINES_FOUND)

    def is_of(self, offered: Sequence[Capability], builtins: Builtins) -> bool:
        # Tuples compare their items by identity first.
        return (offered, builtins) == (self.offered, self.builtins)

    @cached_property
    def as_event(self) -> ToolsOffered:
        allowed = [one for one in self.offered if not self.target_of(one).denied]
        text = json.dumps([_declaration(capability) for capability in allowed])
        return ToolsOffered(hashlib.sha256(text.encode()).hexdigest()[:32], text)

    def find(self, name: str) -> Target | None:
        return self._targets.get(name)

    def target_of(self, capability: Capability) -> Target:
        """Raises KeyError if it is not offered."""
        return self._by_contract[capability.provider_id, capability.contract_id]

    def next_after(self, composite: Target) -> str:
        """The name of the capability that a composite one calls."""
        capability = composite.capability
        found = self._by_contract.get((capability.provider_id, capability.then))
        return found.name if found else capability.then

    def source_of(self, reading: str) -> Target:
        """What gives a reading. Raises RefusedError.

        Its guards hold, but for those that would wait for themselves. A rule for everything that
        reads the battery must not keep the battery from being read.
        """
        if reading not in self._sources:
            target = self._unguarded_source(reading)
            circular = [one for one in target.guards if any(map(self._reads_state, one.reads))]
            self._sources[reading] = replace(target, guards=target.guards.without(circular))
        return self._sources[reading]

    def resolve(self, name: str, arguments: str) -> Resolved:
        """Make a call of what was written, and check it. A name is never guessed at."""
        target = self.find(name) or Target(name, Capability("", "", "", {}))
        capability = target.capability
        call = Call(
            secrets.token_hex(6),
            safe_name(name),
            capability.provider_id,
            capability.contract_id,
            "{}",
        )
        try:
            call = replace(call, arguments_json=self._canonical(arguments, target))
            self.check(replace(call, name=name))
        except RefusedError as refusal:
            return Resolved(call, target, refusal)
        return Resolved(call, target)

    def check(self, call: Call) -> Target:
        """Return what the call calls, or raise RefusedError."""
        if (target := self.find(call.name)) is None:
            names = shorten(", ".join(tool.name for tool in self.tools), 2000)
            raise RefusedError(f"there is no tool named '{call.name}'. The tools are: {names}")
        capability = target.capability
        if (capability.provider_id, capability.contract_id) != (call.provider_id, call.contract_id):
            raise RefusedError(f"{call.name} now has another provider")
        if target.denied:
            raise RefusedError(f"the operator's policy does not allow {call.name}")
        self._validate(call, capability.schema)
        check_limits(target.limits, call.arguments, capability.schema)
        return target

    @cached_property
    def _search(self) -> ToolSearch:
        return ToolSearch(self._listed_routines)

    def _rules_of(self, tools: Sequence[Tool]) -> str:
        return describe_rules(self._policy.world, [self._targets[tool.name] for tool in tools])

    @cached_property
    def _by_contract(self) -> dict[tuple[str, str], Target]:
        targets = self._targets.values()
        return {(one.capability.provider_id, one.capability.contract_id): one for one in targets}

    def _as_tool(self, target: Target) -> Tool:
        """A routine is served by the pilot, but is offered like a capability of the robot."""
        name, one = target.name, target.capability
        routine = self._routines.get(name)
        return Tool(
            *(name, one.description, one.schema, one.examples, one.traits.read_only),
            builtin=one.is_local and routine is None,
            is_instruction=bool(routine and routine.task),
            contract_id=one.contract_id,
            routine=routine is not None,
            drives=is_drive(one) and not one.sets_pose,
        )

    def _unguarded_source(self, reading: str) -> Target:
        return self.target_of(source_of(self._policy, reading, self.offered))

    def _reads_state(self, reading: str) -> bool:
        """Whether a guard of this reading needs a reading itself."""
        try:
            return any(clause.reads for clause in self._unguarded_source(reading).guards)
        except RefusedError:
            return False

    def _canonical(self, text: str, target: Target) -> str:
        """The one spelling that is checked, approved, stored and sent. Raises RefusedError."""
        schema = target.capability.schema
        try:
            written = parse_object(text.strip() or "{}", self._json_depth)
            arguments = decode_by_schema(written, schema, schema)
            if target.limits or target.guards or target.next_guards:  # they must see what is used
                arguments = with_defaults(arguments, schema, schema)
            canonical = json.dumps(arguments, ensure_ascii=False)
            canonical.encode()
        except ValueError as error:
            shown = shorten(text, 200)
            raise MalformedError(f"the arguments {shown!r} are refused: {error}") from None
        return canonical

    def _validate(self, call: Call, schema: JsonObject) -> None:
        try:
            if call.name not in self._validators:
                self._validators[call.name] = _validator(schema)
            error = best_match(self._validators[call.name].iter_errors(call.arguments))
        except Exception as broken:  # a provider's broken schema can raise nearly anything
            cause = shorten(str(broken).partition("\n")[0], 200)
            raise RefusedError(f"the schema of {call.name} cannot be used: {cause}") from broken
        if error is not None:
            place = ".".join(map(str, error.absolute_path)) or "arguments"
            kind = RefusedError if error.validator in _BOUNDS else MalformedError
            raise kind(f"invalid {place}: {shorten(error.message, 400)}")


def safe_name(name: str) -> str:
    """A name that every server accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_NAME] or "_"


def _as_served(capability: Capability) -> Capability:
    """At the executor a composite capability only reads. For the planner it is the whole drive."""
    if not capability.then:
        return capability
    traits = replace(capability.traits, read_only=False, background=True)
    return replace(capability, traits=traits)


def _declaration(capability: Capability) -> JsonObject:
    """In the form of an MCP tool, which `Capability.declared` reads."""
    traits = {name: value for name, value in asdict(capability.traits).items() if value}
    stated = traits | {"examples": [asdict(example) for example in capability.examples]}
    schema = {**capability.schema, SCHEMA_KEY: stated}
    about = {"provider_id": capability.provider_id, "description": capability.description}
    return {"name": capability.contract_id, **about, "input_schema": schema}


def _name_all(
    capabilities: Sequence[Capability], reserved: Collection[str]
) -> dict[str, Capability]:
    """Give each the shortest name that no other could claim, whatever their order."""
    choices = [_names(capability) for capability in capabilities]
    claims = Counter(name for names in choices for name in names)
    return {
        next((name for name in names if claims[name] == 1 and name not in reserved), names[-1]): c
        for names, c in zip(choices, capabilities, strict=True)
    }


def _names(capability: Capability) -> tuple[str, str, str]:
    short = capability.short_name
    digest = hashlib.sha256(f"{capability.provider_id} {capability.contract_id}".encode())
    unique = f"{safe_name(short)[: MAX_NAME - 9]}_{digest.hexdigest()[:8]}"
    return safe_name(short), safe_name(qualified_name(capability)), unique


def _validator(schema: JsonObject) -> Any:
    if re.search(r'"\$(ref|dynamicRef|id)": "(?!#)', json.dumps(schema)):
        raise ValueError("it refers to another document")  # which the validator would download
    if schema.get("properties") and not _OPEN_ENDED & schema.keys():
        # A provider would ignore an invented argument, such as a speed, and move all the same.
        schema = {**schema, "additionalProperties": False}
    kind = validator_for(schema)
    kind.check_schema(dict(schema))
    return kind(schema)
