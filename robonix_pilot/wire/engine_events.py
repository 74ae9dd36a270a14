"""The engine's events, unabridged, between the pilot and its own terminal commands.

Robonix's events cannot say whether a stop was confirmed, or why a task failed.
"""

from __future__ import annotations

import dataclasses
import enum
import json
import typing
from typing import Any

from robonix_pilot.core import events

REQUEST = ("robonix-pilot-events", "engine")  # the metadata with which a client asks for them

Told = (
    events.Accepted
    | events.StatusChanged
    | events.Notice
    | events.TextChunk
    | events.Planned
    | events.CallChanged
    | events.FinalText
    | events.Finished
)
_KINDS = {kind.__name__: kind for kind in typing.get_args(Told)}


def encode(body: Told) -> str:
    fields = dataclasses.asdict(body)
    return json.dumps([type(body).__name__, fields], default=lambda member: member.value)


def decode(text: str) -> Told | None:
    """None for a kind of event that only a later version knows."""
    name, fields = json.loads(text)
    body: Told | None = _build(_KINDS[name], fields) if name in _KINDS else None
    return body


def _build(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if typing.get_origin(kind) is tuple:
        return tuple(_build(typing.get_args(kind)[0], item) for item in value)
    if options := typing.get_args(kind):  # X | None
        return _build(options[0], value)
    if issubclass(kind, enum.Enum):
        return kind(value)
    if hasattr(kind, "__dataclass_fields__"):
        hints = typing.get_type_hints(kind)
        return kind(**{name: _build(hints[name], value[name]) for name in hints if name in value})
    return value
