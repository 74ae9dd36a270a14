"""What the robot offers and a draft does not, so that its reader can add it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from robonix_pilot.drafting.survey import GraphTypes

# Each node has these.
_OF_EVERY_NODE = ("rcl_interfaces/", "type_description_interfaces/", "lifecycle_msgs/", "bond/")


def left_out(graph: GraphTypes, entries: list[dict[str, Any]], parts: dict[str, Any]) -> list[str]:
    """The lines of a comment."""
    drivers = [value for entry in entries for key, value in entry.items() if key != "name"]
    used = set(_texts([drivers, parts]))
    groups = {
        "topics that `read` can give": graph.published,
        "topics that `publish` can send to": graph.subscribed,
        "actions that a framework uses itself": graph.actions,
        "services that a framework uses itself": graph.services,
    }
    lines = []
    for title, offered in groups.items():
        names = [
            f"  {name}: {kind}"
            for name, kind in sorted(offered.items())
            if name not in used and not kind.startswith(_OF_EVERY_NODE) and "/_" not in f"/{name}"
        ]
        lines += [f"Left out: {title}.", *names] if names else []
    if graph.outside:
        lines += ["Left out: the nodes of other namespaces."]
        lines += [f"  {namespace}" for namespace in sorted(graph.outside)]
    return lines


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts([item for key, item in value.items() if key not in ("message", "enum")])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
