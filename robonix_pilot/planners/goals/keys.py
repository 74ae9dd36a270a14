"""The keys of the world file."""

from __future__ import annotations

from robonix_pilot.core.policy.keys import CONDITION, READING
from robonix_pilot.settings.yaml_file import Node
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import (
    ANYTHING,
    ONE_LINE,
    TEXT,
    VERBATIM,
    Kind,
    any_of,
    listed,
    named,
    unread,
)


class GoalExampleKeys(Keys):
    instruction = required(ONE_LINE, "What a person might say.")
    arguments = optional(named(VERBATIM), "A name for each parameter of the fact.", default={})


class FactKeys(Keys):
    from_ = optional(CONDITION, "CEL that gives a bool, a list of names, or a list of such lists.")
    description = optional(ONE_LINE, "A sentence. With it, the fact can be part of a goal.")
    examples = optional(listed(keys_of(GoalExampleKeys)), "For a small model.", default=())


class CallKeys(Keys):
    capability = optional(TEXT, "Its name. By default, the action's.")
    arguments = optional(named(ANYTHING), "$NAME stands for a parameter. By default, by name.")


def _text_or(keys: type[Keys]) -> Kind[Node]:
    """The loader reads it, since a text stands for the commonest key."""
    return Kind(ANYTHING.read, any_of(VERBATIM, keys_of(keys)))


class SearchKeys(Keys):
    fact = required(TEXT, "The predicate that says where a thing is, as (thing_at ?thing ?place).")
    visible = required(unread(TEXT), "In PDDL: when what is at that ?place can be seen.")
    look = optional(_text_or(CallKeys), "The call that looks. Without one, the readings show it.")
    first = optional(TEXT, "A predicate like `fact` that says where to look first.", default="")


class WorldKeys(Keys):
    domain = required(TEXT, "A PDDL file, from the folder of this file.")
    state = optional(named(READING), "The readings that the facts use.", default={})
    objects = optional(named(CONDITION), "By type: CEL that lists all its names.", default={})
    facts = required(named(_text_or(FactKeys)), "How each predicate and function is read.")
    actions = optional(named(_text_or(CallKeys)), "The call for each action.", default={})
    never = optional(listed(unread(TEXT)), "In PDDL: what no step may make true.", default=())
    search = optional(keys_of(SearchKeys), "How to find a thing whose place is unknown.")
