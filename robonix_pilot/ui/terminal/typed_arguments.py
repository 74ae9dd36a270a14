"""KEY=VALUE on a command line. A value can be read only once the pilot has told its type."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from robonix_pilot.client import AsyncClient, PilotError, PilotUnreachableError
from robonix_pilot.core.text import parse_object
from robonix_pilot.settings.errors import ConfigError

_MAX_DEPTH = 100


@dataclass(frozen=True)
class Unread:
    text: str


def read_arguments(pairs: list[str], whole: str | None) -> dict[str, Any]:
    """From KEY=VALUE words, or one JSON object. Raises ValueError."""
    if whole is not None:
        if pairs:
            raise ValueError("give KEY=VALUE or --arguments, not both")
        return parse_object(whole, _MAX_DEPTH)
    arguments: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise ValueError(f"{pair!r:.60} is not KEY=VALUE")
        if key in arguments:
            raise ValueError(f"{key!r:.60} is given twice")
        arguments[key] = Unread(text)
    return arguments


async def read_by_declared_types(client: AsyncClient, task: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a call or a routine, with each Unread read. Raises ConfigError."""
    arguments = dict(task["arguments"])
    unread = {key: value.text for key, value in arguments.items() if isinstance(value, Unread)}
    if not unread:
        return arguments
    from robonix_pilot.ui.declared_values import Declared  # it is slow to import

    declared = Declared.by(await _schema_of(client, task))
    for key, text in unread.items():
        try:
            arguments[key] = declared.field(key).read_text(text, key)
        except ConfigError as error:
            cause = str(error).removeprefix(f"{key}:1: ").replace("the file", key)
            raise ConfigError(f"bad value for {key}: {cause}") from None
    return arguments


async def _schema_of(client: AsyncClient, task: Mapping[str, Any]) -> Any:
    """Empty if the pilot has none. The task is then refused, with the cause."""
    try:
        if name := task.get("routine"):
            schemas = {one.name: one.schema_json for one in (await client.routines()).routines}
        else:
            name = task["call"]
            schemas = {one.name: one.schema_json for one in await client.capabilities()}
    except PilotUnreachableError:
        raise
    except PilotError:
        return {}
    # A contract id names a capability too.
    return json.loads(schemas.get(name) or schemas.get(name.rpartition("/")[2], "{}"))
