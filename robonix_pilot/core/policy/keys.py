"""The keys of the policy file."""

from __future__ import annotations

import re
from typing import TypeVar

from robonix_pilot.core.capability import MAX_RETRIES, TRAIT_NAMES, Traits
from robonix_pilot.core.geometry import Polygon, polygon_fault
from robonix_pilot.core.state.reader import StateSource
from robonix_pilot.settings import yaml_kinds as kinds
from robonix_pilot.settings.yaml_file import Node
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import FLAG, TEXT, Kind, listed, named, number

T = TypeVar("T")

CONDITION = kinds.unread(TEXT)  # it is compiled once the readings and zones are known
_COORDINATE = number(-1e6, 1e6)


def _trait(kind: Kind[T], **bounds: float) -> Kind[T]:
    """`Traits` checks the bounds, as it does for what a provider states."""

    def read(node: Node) -> T:
        value = kind.read(node)
        try:
            Traits().updated({node.name: value})
        except ValueError as error:
            raise node.error(str(error)) from None
        return value

    return Kind(read, {**kind.schema, **bounds})


class TraitKeys(Keys):
    """Of a rule, and of an entry in a capabilities file."""

    read_only = optional(FLAG, "It changes nothing.")
    concurrent_safe = optional(FLAG, "A read that may overlap others. By default, as read_only.")
    destructive = optional(FLAG, "What it does cannot be undone.")
    needs_approval = optional(FLAG, "A person must approve each call. By default, as destructive.")
    background = optional(FLAG, "The task goes on while it runs.")
    resources = optional(kinds.TEXTS, "What a call holds for itself while it runs, such as base.")
    timeout_s = optional(
        _trait(number(), exclusiveMinimum=0), "A call is cancelled after so many seconds."
    )
    retries = optional(
        _trait(number(), minimum=0, maximum=MAX_RETRIES, multipleOf=1),
        "Further tries after a failure that was seen.",
    )
    repeatable = optional(
        FLAG, "A pause may cancel it, and make it again. By default, a drive to a place or a pose."
    )

    def traits(self) -> dict[str, object]:
        """Those that the file states, as `Traits.updated` takes them."""
        return {name: getattr(self, name) for name in TRAIT_NAMES if name in self}


class LimitKeys(Keys):
    min = optional(number(), "The lowest value that is allowed.")
    max = optional(number(), "The highest value that is allowed.")
    enum = optional(listed(kinds.ANYTHING), "The only values that are allowed.")


class LookKeys(Keys):
    look = required(kinds.ONE_LINE, "A question about the camera's picture. Yes means done.")


_UNTIL = kinds.unread(Kind(TEXT.read, kinds.any_of(TEXT, keys_of(LookKeys))))


class RuleKeys(TraitKeys):
    match = required(TEXT, "The capabilities that the rule is for: a name, or a pattern with *.")
    optional_ = optional(FLAG, "It is no error if the rule matches nothing.", default=False)
    deny = optional(FLAG, "Refuse every call.")
    limits = optional(named(keys_of(LimitKeys)), "By argument, as speed or goal.x.", default={})
    require = optional(CONDITION, "A condition that must hold before the call.")
    while_ = optional(CONDITION, "A condition that must hold before and during the call.")
    ensure = optional(CONDITION, "A condition that must hold after the call has succeeded.")
    until = optional(_UNTIL, "A condition, or a question, that says when a long call is done.")
    message = optional(kinds.ONE_LINE, "What is said when a guard of this rule fails.", default="")
    start_early = optional(FLAG, "A call may start before the model's reply has ended.")


class ReadingKeys(Keys):
    match = required(TEXT, "The read-only capability that gives the reading.")
    max_age_s = required(number(0.1, 60), "How old the reading may be, in seconds.")


def _reading(node: Node) -> StateSource:
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", node.name):
        raise node.error(f"the name {node.name!r:.60} may have only letters, digits and _")
    if not node.is_mapping:
        return StateSource(TEXT.read(node))
    given = ReadingKeys(node)
    return StateSource(given.match, given.max_age_s)


def _zone(node: Node) -> Polygon:
    corners = []
    for corner in node.sequence():
        if not corner.is_sequence or len(corner.sequence()) != 2:
            raise corner.error(f"each corner of {node.name} must be [x, y]")
        x, y = listed(_COORDINATE).read(corner)
        corners.append((x, y))
    if fault := polygon_fault(corners):
        raise node.error(f"the zone {node.name} {fault}")
    return corners


READING = Kind(_reading, kinds.any_of(TEXT, keys_of(ReadingKeys)))
_CORNER = {**listed(_COORDINATE).schema, "minItems": 2, "maxItems": 2}
_ZONE = Kind(_zone, {"type": "array", "items": _CORNER, "minItems": 3})


class PolicyKeys(Keys):
    state = optional(named(READING), "The readings that conditions can use.", default={})
    zones = optional(named(_ZONE), "Areas of the map, each as its corners [x, y].", default={})
    frame = optional(kinds.FRAME, "The frame of the zones.", default="map")
    rules = optional(listed(keys_of(RuleKeys)), "What may be called, and when.", default=())
