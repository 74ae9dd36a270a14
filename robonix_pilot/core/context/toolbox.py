"""The tools that the model is offered, and the check of its calls against them."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from robonix_pilot.core.builtin_tools import builtins_for
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.ports import Executor, ExecutorError
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.text import parse_object, shorten

MAX_NAME = 64
# With one of these a schema says for itself which further arguments it takes.
_OPEN_ENDED = {"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"}


class Toolbox:
    """Immutable, and kept for as long as the capabilities stay the same."""

    def __init__(
        self, offered: Sequence[Capability], builtins: Sequence[Capability], policy: Policy
    ) -> None:
        self.offered = offered
        self.warnings = policy.idle_rules(offered)
        self._policy = policy
        self._builtins = {capability.contract_id: capability for capability in builtins}
        named = _name_all([policy.apply(capability) for capability in offered], self._builtins)
        self._named = named | self._builtins
        self._validators: dict[str, Any] = {}
        self.tools = tuple(
            Tool(
                name, c.description, c.schema, c.examples, c.traits.read_only, self.is_builtin(name)
            )
            for name, c in sorted(self._named.items())
            if self.is_builtin(name) or not policy.denies(c.contract_id)
        )
        self.size_chars = sum(
            len(tool.name) + len(tool.description) + len(json.dumps(tool.schema)) + 60
            for tool in self.tools
        )

    def find(self, name: str) -> Capability | None:
        return self._named.get(name)

    def is_builtin(self, name: str) -> bool:
        return name in self._builtins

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
            raise RefusedError(f"invalid {place}: {shorten(error.message, 400)}")


class ToolboxCache:
    """Gives the same Toolbox until the capabilities really change."""

    def __init__(self, executor: Executor, policy: Policy, images: str) -> None:
        self.latest: Toolbox | None = None
        self._executor = executor
        self._policy = policy
        self._builtins = builtins_for(images)

    async def get(self, warn: Callable[[str], None]) -> Toolbox:
        """Raises TaskError. `warn` is told of a new toolbox's warnings."""
        try:
            offered = await self._executor.capabilities()
        except ExecutorError as error:
            raise TaskError(ErrorCode.EXECUTOR_UNAVAILABLE, str(error)) from error
        known = self.latest
        if known is None or (offered is not known.offered and offered != known.offered):
            known = self.latest = Toolbox(offered, self._builtins, self._policy)
            for warning in known.warnings:
                warn(warning)
        return known


def canonical_arguments(text: str, max_depth: int) -> str:
    """The one spelling that is checked, approved, stored and sent. Raises RefusedError."""
    try:
        canonical = json.dumps(parse_object(text.strip() or "{}", max_depth), ensure_ascii=False)
        canonical.encode()
    except ValueError as error:
        raise RefusedError(f"the arguments {shorten(text, 200)!r} are refused: {error}") from None
    return canonical


def safe_name(name: str) -> str:
    """A name that every server accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_NAME] or "_"


def _name_all(
    capabilities: Sequence[Capability], reserved: Mapping[str, Capability]
) -> dict[str, Capability]:
    """Give each the shortest name that no other could claim, whatever their order."""
    choices = [_names(capability) for capability in capabilities]
    claims = Counter(name for names in choices for name in names)
    return {
        next((name for name in names if claims[name] == 1 and name not in reserved), names[-1]): c
        for names, c in zip(choices, capabilities, strict=True)
    }


def _names(capability: Capability) -> tuple[str, str, str]:
    # Robonix's prompts and manuals name a contract by its last two segments.
    short = "_".join(capability.contract_id.removeprefix("robonix/ros/").split("/")[-2:])
    digest = hashlib.sha256(f"{capability.provider_id} {capability.contract_id}".encode())
    unique = f"{safe_name(short)[: MAX_NAME - 9]}_{digest.hexdigest()[:8]}"
    return safe_name(short), safe_name(f"{capability.provider_id}_{short}"), unique


def _validator(schema: JsonObject) -> Any:
    if re.search(r'"\$(ref|dynamicRef|id)": "(?!#)', json.dumps(schema)):
        raise ValueError("it refers to another document")  # which the validator would download
    if schema.get("properties") and not _OPEN_ENDED & schema.keys():
        # A provider would ignore an invented argument, such as a speed, and move all the same.
        schema = {**schema, "additionalProperties": False}
    kind = validator_for(schema)
    kind.check_schema(dict(schema))
    return kind(schema)
