"""What a robot can be asked to do."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core.geometry import Point

JsonObject = Mapping[str, Any]

SCHEMA_KEY = "x-pilot"
LOCAL_PROVIDER = "pilot"
MAX_RETRIES = 20


@dataclass(frozen=True)
class Traits:
    """How the pilot may schedule a capability. The defaults assume the worst."""

    read_only: bool = False
    concurrent_safe: bool | None = None  # None: as read_only
    destructive: bool = False
    needs_approval: bool | None = None  # None: as destructive
    background: bool = False
    start_early: bool = False
    resources: tuple[str, ...] = ()
    timeout_s: float | None = None  # None: the call_timeout_s setting
    retries: int = 0  # further tries after a failure that was seen
    repeatable: bool | None = None  # it can be cut short, and made again. None: if it is a drive

    @property
    def may_overlap(self) -> bool:
        return self.read_only if self.concurrent_safe is None else self.concurrent_safe

    @property
    def waits_for_approval(self) -> bool:
        return self.destructive if self.needs_approval is None else self.needs_approval

    def updated(self, stated: JsonObject) -> Traits:
        """Return these traits with the stated ones on top. Raises ValueError for a bad one."""
        changes = {name: _checked(name, value) for name, value in stated.items()}
        return dataclasses.replace(self, **changes)


TRAIT_NAMES = tuple(trait.name for trait in dataclasses.fields(Traits))


def _checked(name: str, value: Any) -> Any:
    if name not in TRAIT_NAMES:
        raise ValueError(f"'{name}' is not a trait")
    if name == "resources":
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            return tuple(value)
        raise ValueError("resources must be a list of names")
    if name == "timeout_s":
        if type(value) in (int, float) and 0 < value < math.inf:
            return float(value)
        raise ValueError("timeout_s must be a positive number")
    if name == "retries":
        if type(value) in (int, float) and value in range(MAX_RETRIES + 1):
            return int(value)
        raise ValueError(f"retries must be a whole number from 0 to {MAX_RETRIES}")
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false")
    return value


@dataclass(frozen=True)
class Example:
    """An instruction and the arguments that serve it, for models that need to be shown."""

    instruction: str
    arguments: JsonObject


@dataclass(frozen=True)
class Capability:
    provider_id: str
    contract_id: str
    description: str
    schema: JsonObject
    traits: Traits = field(default_factory=Traits)
    examples: tuple[Example, ...] = ()
    places: Mapping[str, Point] = field(default_factory=dict)  # that its arguments can name
    then: str = ""  # a contract id: this one's result is the arguments for a call of that one
    sets_pose: bool = False  # it tells localisation where the robot is, and does not drive

    @property
    def short_name(self) -> str:
        return short_name(self.contract_id)

    @property
    def is_local(self) -> bool:
        """Whether it is a built-in tool or a routine."""
        return self.provider_id == LOCAL_PROVIDER and "/" not in self.contract_id

    @classmethod
    def declared(
        cls,
        provider_id: str,
        contract_id: str,
        description: str,
        schema: JsonObject,
        defaults: Traits | None = None,
    ) -> Capability:
        """Read a provider's declaration, whose schema may state traits and examples.

        Raises ValueError if a stated trait is malformed: to ignore it could drop an approval.
        """
        stated = schema.get(SCHEMA_KEY, {})
        if not isinstance(stated, Mapping):
            raise ValueError(f"{SCHEMA_KEY} must be an object")
        # Only the operator's policy may set start_early. Unknown keys may be a later version's.
        known = {k: v for k, v in stated.items() if k in TRAIT_NAMES and k != "start_early"}
        if known.get("needs_approval") is False:  # only the policy may waive a destructive one's
            del known["needs_approval"]
        try:
            examples = tuple(
                Example(str(example["instruction"]), dict(example.get("arguments", {})))
                for example in stated.get("examples", ())
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError("each example needs an instruction and its arguments") from error
        try:
            places = {
                str(name): Point(float(x), float(y), str(frame))
                for name, (x, y, frame) in stated.get("places", {}).items()
            }
        except (TypeError, AttributeError, OverflowError) as error:
            raise ValueError("each place needs x, y and a frame") from error
        plain = {key: value for key, value in schema.items() if key != SCHEMA_KEY}
        traits = (defaults or Traits()).updated(known)
        more = str(stated.get("then", "")), stated.get("sets_pose") is True
        return cls(provider_id, contract_id, description, plain, traits, examples, places, *more)


def short_name(contract_id: str) -> str:
    """Robonix's prompts and manuals name a contract by its last two segments."""
    return "_".join(contract_id.removeprefix("robonix/ros/").split("/")[-2:])


def qualified_name(capability: Capability) -> str:
    """Its name where another provider offers the same contract."""
    return f"{capability.provider_id}_{capability.short_name}"
