"""The tools that the model is offered, and the check of its calls against them."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from robonix_pilot.core.builtin_tools import ALL, NOT_IN_PROGRAMS, Builtins
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import SCHEMA_KEY, Capability, JsonObject, qualified_name
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.context.decoding import decode_by_schema
from robonix_pilot.core.context.rules_text import describe_rules
from robonix_pilot.core.events import ToolsOffered
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.ports import Executor, ExecutorError
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.text import parse_object, shorten

MAX_NAME = 64
# With one of these a schema says for itself which further arguments it takes.
_OPEN_ENDED = {"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"}


class MalformedError(RefusedError):
    """The call is rejected for its form, and not for what it asks."""


class Toolbox:
    """Immutable, and kept for as long as the capabilities stay the same."""

    def __init__(self, offered: Sequence[Capability], builtins: Builtins, policy: Policy) -> None:
        self.offered, self.builtins = offered, builtins
        self.warnings = policy.idle_rules(offered)
        self._policy = policy
        named = {
            name: policy.apply(_as_served(capability), name)
            for name, capability in _name_all(offered, builtins.reserved).items()
        }
        self._builtins = {c.contract_id: c for c in builtins.tools if c.contract_id not in named}
        self._named = named | self._builtins
        self._validators: dict[str, Any] = {}
        allowed = {name: c for name, c in named.items() if not policy.denies(c.contract_id, name)}
        self.rules_text = describe_rules(policy, allowed)
        every = [
            Tool(name, c.description, c.schema, c.examples, c.traits.read_only, self._is_own(name))
            for name, c in sorted((allowed | self._builtins).items())
        ]
        self.tools = tuple(t for t in every if not (t.builtin and t.name in builtins.unlisted))
        self.functions = tuple(t for t in every if not (t.builtin and t.name in NOT_IN_PROGRAMS))
        self.size_chars = sum(
            len(tool.name) + len(tool.description) + len(json.dumps(tool.schema)) + 60
            for tool in self.tools
        )

    @cached_property
    def as_event(self) -> ToolsOffered:
        text = json.dumps(
            [_declaration(c) for c in self.offered if not self._policy.denies(c.contract_id)]
        )
        return ToolsOffered(hashlib.sha256(text.encode()).hexdigest()[:32], text)

    def next_after(self, name: str) -> str:
        """The name of the capability that a composite one calls."""
        wanted = self._named[name].provider_id, self._named[name].then
        found = (n for n, c in self._named.items() if (c.provider_id, c.contract_id) == wanted)
        return next(found, wanted[1])

    def find(self, name: str) -> Capability | None:
        return self._named.get(name)

    def is_builtin(self, name: str) -> bool:
        return name in self._builtins

    def _is_own(self, name: str) -> bool:
        """A routine is served by the pilot, but is offered like a capability of the robot."""
        return name in self._builtins and self._builtins[name] in ALL

    def check(self, call: Call) -> Capability:
        """Return what the call calls, or raise RefusedError. A name is never guessed at."""
        capability = self.find(call.name)
        if capability is None:
            names = shorten(", ".join(tool.name for tool in self.tools), 2000)
            raise RefusedError(f"there is no tool named '{call.name}'. The tools are: {names}")
        if (capability.provider_id, capability.contract_id) != (call.provider_id, call.contract_id):
            raise RefusedError(f"{call.name} now has another provider")
        if not self.is_builtin(call.name):
            self._policy.check(call)
        self._validate(call, capability.schema)
        return capability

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
            kind = RefusedError if error.validator == "enum" else MalformedError
            raise kind(f"invalid {place}: {shorten(error.message, 400)}")


class ToolboxCache:
    """Gives the same Toolbox until the capabilities really change."""

    def __init__(
        self, executor: Executor, policy: Policy, builtins: Callable[[], Builtins]
    ) -> None:
        self.latest: Toolbox | None = None
        self._executor = executor
        self._policy = policy
        self._builtins = builtins

    async def get(self, warn: Callable[[str], None]) -> Toolbox:
        """Raises TaskError. `warn` is told of a new toolbox's warnings."""
        try:
            offered = await self._executor.capabilities()
        except ExecutorError as error:
            raise TaskError(ErrorCode.EXECUTOR_UNAVAILABLE, str(error)) from error
        known, builtins = self.latest, self._builtins()
        # Tuples compare their items by identity first.
        if known is None or (offered, builtins) != (known.offered, known.builtins):
            known = self.latest = Toolbox(offered, builtins, self._policy)
            for warning in known.warnings:
                warn(warning)
        return known


def canonical_arguments(text: str, schema: JsonObject, max_depth: int) -> str:
    """The one spelling that is checked, approved, stored and sent. Raises RefusedError."""
    try:
        arguments = decode_by_schema(parse_object(text.strip() or "{}", max_depth), schema, schema)
        canonical = json.dumps(arguments, ensure_ascii=False)
        canonical.encode()
    except ValueError as error:
        raise MalformedError(f"the arguments {shorten(text, 200)!r} are refused: {error}") from None
    return canonical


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
