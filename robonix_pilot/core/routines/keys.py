"""The keys of the routines file."""

from __future__ import annotations

from robonix_pilot.core.builtin_tools import NAME
from robonix_pilot.core.policy.keys import CONDITION
from robonix_pilot.core.routines.routine import Routine, Trigger
from robonix_pilot.core.tasks import MAX_PRIORITY
from robonix_pilot.settings.argument_schema import ARGUMENTS
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import (
    ONE_LINE,
    TEXT,
    Kind,
    choice,
    integer,
    listed,
    number,
    unread,
)

TOOL_NAME = Kind(TEXT.read, {**TEXT.schema, "pattern": f"^{NAME}$"})


class RoutineKeys(Keys):
    name = required(TOOL_NAME, "What people and the model call it.")
    description = optional(ONE_LINE, "What the model is told. By default, the task.")
    program = optional(unread(TEXT), "Python that calls capabilities, with no model.")
    task = optional(ONE_LINE, "An instruction. {NAME} stands for an argument.", default="")
    goal = optional(unread(TEXT), "What shall be true, in PDDL. {NAME} stands for an argument.")
    arguments = optional(ARGUMENTS, "What a caller may choose.", default={})
    expect = optional(CONDITION, "A condition that must hold at the end.")
    priority = optional(
        integer(-MAX_PRIORITY, MAX_PRIORITY),
        "In the queue, a higher one goes first, and pauses a lower one.",
        default=Routine.priority,
    )
    cron = optional(
        ONE_LINE, "Start at these times: minute, hour, day, month and weekday, or such as @daily."
    )
    timezone = optional(TEXT, "For cron, such as Europe/Berlin. By default, the local time.")
    every_s = optional(number(0.1, 366 * 86_400), "Start every so many seconds.")
    when = optional(CONDITION, "Start when this condition becomes true.")
    rearm_s = optional(
        number(0), "Seconds that `when` must be false to fire again.", default=Trigger.rearm_s
    )
    when_busy = optional(
        choice(["skip", "wait", "replace"]),
        "What a trigger does while a task runs. By default `when` waits, and the others skip.",
    )


class RoutinesKeys(Keys):
    routines = required(listed(keys_of(RoutineKeys)), "Named programs and tasks.")
    helpers = optional(unread(TEXT), "Python functions and constants that each program can use.")
