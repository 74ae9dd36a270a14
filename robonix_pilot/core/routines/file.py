"""Read the routines file."""

from __future__ import annotations

import ast
import importlib.util
import keyword
import os
import re
from collections.abc import Mapping
from datetime import datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from robonix_pilot.core import builtin_tools
from robonix_pilot.core.policy.file import read_condition
from robonix_pilot.core.policy.rules import ConditionScope
from robonix_pilot.core.routines.routine import PLACEHOLDER, Routine, Trigger
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.argument_schema import object_schema, read_schema, with_place_names
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

_TRIGGERS = ("cron", "every_s", "when")
_NEED = {"timezone": ("cron",), "rearm_s": ("when",), "when_busy": _TRIGGERS}
_KEYS = ("program", "task", "arguments", "expect", *_TRIGGERS, *_NEED)
_LOCAL_ZONE = Path("/etc/localtime")


def load_routines(path: Path | str, world: ConditionScope) -> list[Routine]:
    """None if `path` is empty. Raises ConfigError."""
    routines: dict[str, Routine] = {}
    listed = yaml_file.load(path).mapping((), ["routines"])["routines"].sequence() if path else []
    for node in listed:
        routine = _routine(node, world)
        if routines.setdefault(routine.name, routine) is not routine:
            raise node.error(f"there is already a routine named '{routine.name}'")
    return list(routines.values())


def _routine(node: Node, world: ConditionScope) -> Routine:
    given = node.mapping(["description", *_KEYS], required=["name"])
    name = _name(given["name"], given["name"].text().strip())
    if any(name == tool.contract_id for tool in builtin_tools.ALL):
        raise given["name"].error(f"'{name}' is the name of one of the pilot's own tools")
    if ("program" in given) == ("task" in given):
        raise node.error(f"{name} needs either a program or a task")
    declared = given["arguments"].mapping() if "arguments" in given else {}
    properties = {_name(item, key): read_schema(item) for key, item in declared.items()}
    schema, trigger = with_place_names(object_schema(properties), {}), _trigger(given, world)
    if trigger and schema["required"]:
        raise node.error(
            f"a trigger gives no arguments, so {schema['required'][0]} needs a default"
        )
    task = " ".join(given["task"].text().split()) if "task" in given else ""
    for unknown in sorted(set(PLACEHOLDER.findall(task)) - declared.keys()):
        raise given["task"].error(
            f"there is no argument '{unknown}'{suggestion(unknown, declared)}"
        )
    if "task" in given and not task:
        raise given["task"].error("task is empty")
    return Routine(
        name,
        " ".join(given["description"].text().split()) if "description" in given else task or name,
        _program(given["program"]) if "program" in given else "",
        task,
        schema,
        trigger,
        read_condition(given["expect"], world.conditions) if "expect" in given else None,
    )


def _name(node: Node, name: str) -> str:
    if not re.fullmatch(builtin_tools.NAME, name) or keyword.iskeyword(name):
        raise node.error(
            f"the name {name!r:.60} must be a letter and up to 47 more of a-z, 0-9 and _"
        )
    return name


def _program(node: Node) -> str:
    """Its calls can be checked only once the tools are known, which is before each run."""
    # YAML can fold lines into one, and a comment would then swallow the lines after it.
    code = node.unfolded_text() if "#" in node.text() else node.text()
    if importlib.util.find_spec("pydantic_monty") is None:
        raise node.error("a program needs the extra `routines`: pip install pydantic-monty")
    if not 0 < len(code.strip()) <= builtin_tools.MAX_PROGRAM_CHARS:
        raise node.error(f"a program must have 1 to {builtin_tools.MAX_PROGRAM_CHARS} characters")
    try:
        ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it cannot be read")
        raise node.error(f"line {line} of the program: {cause}") from None
    return code


def _trigger(given: Mapping[str, Node], world: ConditionScope) -> Trigger | None:
    kinds = [key for key in _TRIGGERS if key in given]
    if len(kinds) > 1:
        raise given[kinds[1]].error("a routine takes only one of cron, every_s and when")
    for key, needed in _NEED.items():
        if key in given and not set(needed) & set(kinds):
            raise given[key].error(f"{key} goes with {' or '.join(needed)}")
    if not kinds:
        return None
    busy = given["when_busy"].choice(["skip", "wait", "replace"]) if "when_busy" in given else ""
    if "cron" in given:
        return _cron(given["cron"], given.get("timezone"), busy or "skip")
    if "every_s" in given:
        seconds = given["every_s"].number(0.1, 366 * 86_400)
        return Trigger(f"every {seconds:g} s", every_s=seconds, when_busy=busy or "skip")
    when = read_condition(given["when"], world.conditions)
    rearm_s = given["rearm_s"].number(0) if "rearm_s" in given else Trigger.rearm_s
    return Trigger(f"when {when.text}", when=when, when_busy=busy or "wait", rearm_s=rearm_s)


def _cron(node: Node, zone_node: Node | None, when_busy: str) -> Trigger:
    try:
        from cronsim import CronSim, CronSimError
    except ImportError:
        raise node.error("cron needs the extra `routines`: pip install cronsim") from None
    text, zone = " ".join(node.text().split()), _zone(zone_node)

    def next_after(moment: float) -> float:
        return float(next(CronSim(text, datetime.fromtimestamp(moment, zone))).timestamp())

    try:
        next_after(datetime.now().timestamp())
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "it never fires"
        raise node.error(f"cron takes minute, hour, day, month and weekday ({cause})") from None
    return Trigger(f"cron {text}", next_after, when_busy=when_busy)


def _zone(node: Node | None) -> tzinfo | None:
    """A zone with its rules. The local time's bare offset would not follow daylight saving."""
    name = node.text().strip() if node else os.environ.get("TZ", "").lstrip(":")
    if name in (known := available_timezones()):
        return ZoneInfo(name)
    if node:
        close = suggestion(name, {one.lower() for one in known})
        raise node.error(f"there is no time zone {name!r:.60}, such as Europe/Berlin{close}")
    if name or not _LOCAL_ZONE.exists():
        return None  # the C library's local time
    with _LOCAL_ZONE.open("rb") as file:
        return ZoneInfo.from_file(file)
