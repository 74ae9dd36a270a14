"""The fields of a ROS type, for the comments of a draft."""

from __future__ import annotations

import importlib

from robonix_pilot.executor.messages.codes import codes_of
from robonix_pilot.executor.messages.fields import Field

_PARTS = {"action": ("Goal", "Result", "Feedback"), "srv": ("Request", "Response"), "msg": ()}
# Their fields are well known, and would hide the others.
_BY_NAME = ("builtin_interfaces/", "geometry_msgs/", "std_msgs/Header")


def describe_type(name: str) -> list[str]:
    """A line for each part of the type that has fields. A status is shown with its constants."""
    package, kind, short = name.split("/")
    try:
        loaded = getattr(importlib.import_module(f"{package}.{kind}"), short)
    except (ImportError, AttributeError):
        return [f"Its fields are not known, because {name} is not installed or not sourced here."]
    parts = {part: getattr(loaded, part) for part in _PARTS[kind]} or {"Fields": loaded}
    roots = {part: Field.of_message(message) for part, message in parts.items()}
    return [f"{part}: {_listed(root)}" for part, root in roots.items() if root.fields]


def _listed(message: Field) -> str:
    names = {code.field: code.names for code in codes_of(message.message)}
    shown = []
    for name, field in message.fields.items():
        constants = " ".join(
            f"{word}={value}" for value, word in sorted(names.get(name, {}).items())
        )
        shown.append(f"{name}: {_shown(field)}" + (f" ({constants})" if constants else ""))
    return ", ".join(shown)


def _shown(field: Field) -> str:
    if field.item:
        return f"[{_shown(field.item)}]"
    if field.kind != "object" or field.name.startswith(_BY_NAME):
        return field.name.rpartition("/")[2]
    return f"{{{_listed(field)}}}"
