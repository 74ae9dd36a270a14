"""Read the routines file."""

from __future__ import annotations

import ast
import importlib.util
import keyword
import os
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from robonix_pilot.core import builtin_tools
from robonix_pilot.core.planner import GoalError, Goals
from robonix_pilot.core.policy.file import read_condition
from robonix_pilot.core.policy.rules import ConditionScope
from robonix_pilot.core.routines.helpers import Helpers
from robonix_pilot.core.routines.keys import RoutineKeys, RoutinesKeys
from robonix_pilot.core.routines.routine import PLACEHOLDER, Routine, Trigger
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.argument_schema import object_schema, with_place_names
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

_TRIGGERS = ("cron", "every_s", "when")
_NEED = {"timezone": ("cron",), "rearm_s": ("when",), "when_busy": _TRIGGERS}
_LOCAL_ZONE = Path("/etc/localtime")
_AT_START = "@reboot"
_CRON_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}

Zones = Callable[[], set[str]]
"""Gives the names of the time zones."""


def load_routines(
    path: Path | str, world: ConditionScope, goals: Goals | None = None
) -> list[Routine]:
    """None if `path` is empty. Raises ConfigError."""
    if not path:
        return []
    file, routines = RoutinesKeys(yaml_file.load(path)), dict[str, Routine]()
    helpers = Helpers(file.helpers, _code(file.helpers)) if file.helpers else Helpers()
    zones = cache(available_timezones)  # it reads the disk each time
    for given in file.routines:
        if given.name in routines:
            raise given.node.error(f"there is already a routine named '{given.name}'")
        routines[given.name] = routine = _routine(given, world, helpers, zones)
        if given.goal:
            _check_goal(given.goal, routine, goals)
    for name in (*routines, *(tool.contract_id for tool in builtin_tools.ALL)):
        if name in helpers:
            raise helpers.error_about(name, f"'{name}' is the name of a routine or a tool")
    return list(routines.values())


def _routine(given: RoutineKeys, world: ConditionScope, helpers: Helpers, zones: Zones) -> Routine:
    node, name, task = given.node, given.name, given.task
    _check_name(given["name"], name)
    if any(name == tool.contract_id for tool in builtin_tools.ALL):
        raise given["name"].error(f"'{name}' is the name of one of the pilot's own tools")
    if sum(key in given for key in ("program", "task", "goal")) != 1:
        raise node.error(f"{name} needs either a program or a task, or else a goal")
    for argument in given.arguments:
        _check_name(place := given["arguments"].mapping()[argument], argument)
        if argument in helpers:
            raise place.error(f"'{argument}' is the name of a helper")
    schema = with_place_names(object_schema(given.arguments), {})
    trigger = _trigger(given, world, zones)
    if trigger and schema["required"]:
        raise node.error(
            f"a trigger gives no arguments, so {schema['required'][0]} needs a default"
        )
    for unknown in sorted(set(PLACEHOLDER.findall(task)) - given.arguments.keys()):
        raise given["task"].error(
            f"there is no argument '{unknown}'{suggestion(unknown, given.arguments)}"
        )
    if "task" in given and not task:
        raise given["task"].error("task is empty")
    program = _program(given.program) if given.program else ""
    return Routine(
        name,
        given.description or task or name,
        program,
        task,
        schema,
        trigger,
        read_condition(given.expect, world.conditions) if given.expect else None,
        given.goal.unfolded_text().strip() if given.goal else "",
        given.priority,
        helpers.needed_by(program),
    )


def _check_goal(node: Node, routine: Routine, goals: Goals | None) -> None:
    if goals is None:
        raise node.error("a goal needs a world: set world_file")
    declared = routine.schema["properties"]
    for unknown in sorted(set(PLACEHOLDER.findall(routine.goal)) - declared.keys()):
        raise node.error(f"there is no argument '{unknown}'{suggestion(unknown, declared)}")
    try:
        goals.read(routine.goal)
    except GoalError as error:
        raise node.error(str(error)) from None


def _check_name(node: Node, name: str) -> None:
    if not re.fullmatch(builtin_tools.NAME, name) or keyword.iskeyword(name):
        raise node.error(
            f"the name {name!r:.60} must be a letter and up to 47 more of a-z, 0-9 and _"
        )


def _code(node: Node) -> str:
    # YAML can fold lines into one, and a comment would then swallow the lines after it.
    code = node.unfolded_text() if "#" in node.text() else node.text()
    if importlib.util.find_spec("pydantic_monty") is None:
        raise node.error("a program needs the extra `routines`: pip install pydantic-monty")
    return code


def _program(node: Node) -> str:
    """Its calls can be checked only once the tools are known, which is before each run."""
    code = _code(node)
    if not 0 < len(code.strip()) <= builtin_tools.MAX_PROGRAM_CHARS:
        raise node.error(f"a program must have 1 to {builtin_tools.MAX_PROGRAM_CHARS} characters")
    try:
        ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it cannot be read")
        raise node.error(f"line {line} of the program: {cause}") from None
    return code


def _trigger(given: RoutineKeys, world: ConditionScope, zones: Zones) -> Trigger | None:
    kinds = [key for key in _TRIGGERS if key in given]
    if len(kinds) > 1:
        raise given[kinds[1]].error("a routine takes only one of cron, every_s and when")
    for key, needed in _NEED.items():
        if key in given and not set(needed) & set(kinds):
            raise given[key].error(f"{key} goes with {' or '.join(needed)}")
    if given.cron is not None and given.cron.lower() == _AT_START:
        always = read_condition(yaml_file.parse("true", given["cron"].where), world.conditions)
        return Trigger(f"cron {_AT_START}", when=always, when_busy=given.when_busy or "wait")
    busy = given.when_busy or ("wait" if given.when else "skip")
    if given.cron is not None:
        cron = _cron(given["cron"], given.cron, _zone(given, zones), busy)
        return replace(cron, timezone=given.timezone or "")
    if given.every_s:
        return Trigger(f"every {given.every_s:g} s", every_s=given.every_s, when_busy=busy)
    if given.when:
        when = read_condition(given.when, world.conditions)
        return Trigger(f"when {when.text}", when=when, when_busy=busy, rearm_s=given.rearm_s)
    return None


def _cron(node: Node, text: str, zone: tzinfo | None, when_busy: str) -> Trigger:
    try:
        from cronsim import CronSim, CronSimError
    except ImportError:
        raise node.error("cron needs the extra `routines`: pip install cronsim") from None
    fields = _CRON_ALIASES.get(text.lower(), text)
    if fields.startswith("@"):
        known = [*_CRON_ALIASES, _AT_START]
        advice = suggestion(text, known) or f"; there are {', '.join(known)}"
        raise node.error(f"cron has no {text!r:.60}{advice}")

    def next_after(moment: float) -> float:
        return float(next(CronSim(fields, datetime.fromtimestamp(moment, zone))).timestamp())

    try:
        next_after(datetime.now().timestamp())
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "it never fires"
        raise node.error(f"cron takes minute, hour, day, month and weekday ({cause})") from None
    return Trigger(f"cron {text}", next_after, when_busy=when_busy)


def _zone(given: RoutineKeys, zones: Zones) -> tzinfo | None:
    """A zone with its rules. The local time's bare offset would not follow daylight saving."""
    name = os.environ.get("TZ", "").lstrip(":") if given.timezone is None else given.timezone
    if name in (known := zones()):
        return ZoneInfo(name)
    if given.timezone is not None:
        close = suggestion(name, {one.lower() for one in known})
        raise given["timezone"].error(
            f"there is no time zone {name!r:.60}, such as Europe/Berlin{close}"
        )
    if name or not _LOCAL_ZONE.exists():
        return None  # the C library's local time
    with _LOCAL_ZONE.open("rb") as file:
        return ZoneInfo.from_file(file)
