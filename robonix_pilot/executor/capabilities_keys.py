"""The keys of a capabilities file."""

from __future__ import annotations

from robonix_pilot.core.policy.keys import CONDITION, TraitKeys
from robonix_pilot.core.routines.keys import TOOL_NAME
from robonix_pilot.executor.driver_keys import ROS_NAME, DriverKeys
from robonix_pilot.executor.pose import FRAMES
from robonix_pilot.settings import yaml_kinds as kinds
from robonix_pilot.settings.argument_schema import ARGUMENTS
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import TEXT, TEXTS, Kind, listed, named, number, unread

BUILT_IN = tuple(DriverKeys.declared)
_POSITIVE = number(1e-6)


class ExampleKeys(Keys):
    instruction = required(TEXT, "What a person might say.")
    arguments = optional(unread(named(kinds.ANYTHING)), "The arguments that serve it.")


class EntryKeys(DriverKeys, TraitKeys):
    name = required(TOOL_NAME, "What the model calls.")
    description = required(kinds.ONE_LINE, "What the model is told.")
    arguments = optional(unread(ARGUMENTS), "What the model may choose. By default, every field.")
    examples = optional(listed(keys_of(ExampleKeys)), "For plan mode.", default=())
    optional_ = optional(kinds.FLAG, "Offer it only after its server has been seen.", default=False)
    moves = optional(unread(TEXT), "The moving part that must stand before the call has ended.")
    succeeded_if = optional(CONDITION, "A condition that says whether a reply is a success.")


class MovingPartKeys(Keys):
    actions = optional(
        named(unread(TEXTS)), "Each action that moves it, and those that it starts.", default={}
    )
    odometry = optional(ROS_NAME, "The topic that shows when a base is at rest.")
    joint_states = optional(ROS_NAME, "The topic that shows when joints are at rest.")
    joints = optional(TEXTS, "The joints that count. By default all.", default=())
    max_speed = optional(_POSITIVE, "What counts as rest: m/s, or a joint's rad/s.", default=0.01)
    max_turn_rate = optional(_POSITIVE, "What counts as rest, in rad/s.", default=0.03)
    pose = optional(FRAMES, "The frames of TF that tell where a drive has ended.")
    goal_tolerance = optional(_POSITIVE, "A call fails so far from its goal: 0.5 m; a joint, 0.05.")


# An entry with no built-in driver may have any key: that of another package's driver.
_ENTRY = Kind(
    kinds.ANYTHING.read,
    {
        **keys_of(EntryKeys).schema,
        "additionalProperties": True,
        "if": {"anyOf": [{"required": [driver]} for driver in BUILT_IN]},
        "then": {"propertyNames": {"enum": EntryKeys.names()}},
    },
)


class CapabilitiesKeys(Keys):
    """Parts and entries are read later, and only if no other file has replaced them."""

    include = optional(TEXTS, "Other files, by a path or as package://NAME/PATH.", default=())
    places_file = optional(TEXT, "The file of named places, by a path from this file.")
    moving_parts = optional(
        named(unread(keys_of(MovingPartKeys))), "The parts that move, by name.", default={}
    )
    capabilities = optional(listed(_ENTRY), "What the model may do with the robot.", default=())
