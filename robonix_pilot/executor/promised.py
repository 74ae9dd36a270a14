"""The capabilities that a file promises, read with no ROS. An optional one is offered later."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from robonix_pilot.core.capability import Capability, JsonObject, Traits
from robonix_pilot.executor.includes import read_with_includes
from robonix_pilot.settings.yaml_file import Node

PROVIDER_ID = "ros"
NAMESPACE = "robonix/ros"
_IMPORTED = "_*"  # ends the name that stands for the tools of an MCP server


def promised_by(path: Path) -> list[Capability]:
    """Only their names and the names of their arguments are known. Raises ConfigError."""
    return [_promise(node) for node in read_with_includes(path).capabilities]


def may_come_later(match: str, promised: Sequence[Capability]) -> bool:
    """Whether a rule could match a tool of an MCP server, or of a provider that joins atlas."""
    name = match.rpartition("/")[2]
    servers = [one.short_name for one in promised if one.short_name.endswith(_IMPORTED)]
    of_a_server = any(name.startswith((server[:-1], "*")) for server in servers)
    of_a_provider = match.startswith("robonix/") and not match.startswith(f"{NAMESPACE}/")
    return of_a_server or of_a_provider or not promised


def _promise(node: Node) -> Capability:
    given = node.mapping()
    name = given["name"].text().strip()
    if "mcp" in given and "*" in given["mcp"].mapping(required=["tool"])["tool"].text():
        name += _IMPORTED
    names = given["arguments"].mapping() if "arguments" in given else None
    schema: JsonObject = {} if names is None else {"properties": {key: {} for key in names}}
    return Capability(PROVIDER_ID, f"{NAMESPACE}/{name}", "", schema, Traits(read_only=True))
