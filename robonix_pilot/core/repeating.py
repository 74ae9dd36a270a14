"""Which calls can be cut short and made again, with the same result as one whole call."""

from __future__ import annotations

from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.geometry import points_in

BASE = "base"


def is_repeatable(capability: Capability, arguments: JsonObject) -> bool:
    """Unless the trait says so, only a drive to somewhere is. "One metre ahead" would go twice."""
    traits = capability.traits
    if capability.is_local or capability.then:  # its own calls decide
        return False
    if traits.repeatable is not None:
        return traits.repeatable
    has_goal = any(points_in(arguments, capability.places))
    is_plain_drive = is_drive(capability) and not traits.destructive
    return is_plain_drive and (has_goal or not _has_amount(arguments))


def is_drive(capability: Capability) -> bool:
    return capability.traits.background and capability.traits.resources == (BASE,)


def may_move_the_base(capability: Capability, arguments: JsonObject) -> bool:
    """A pick holds the base beside the arm, only to keep it still."""
    traits = capability.traits
    only_keeps_it = len(traits.resources) > 1 and not (traits.background or _has_amount(arguments))
    return BASE in traits.resources and not only_keeps_it


def _has_amount(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_amount, value.values() if isinstance(value, dict) else value))
    return type(value) in (int, float)
