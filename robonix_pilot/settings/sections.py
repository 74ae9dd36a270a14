"""Read a file of settings: a plain one, or a ROS params file with a section for each node."""

from __future__ import annotations

import re
from collections.abc import Iterator

from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.layer import (
    BY_KEY,
    GROUPS,
    PARAMETERS,
    Layer,
    Unknown,
    flattened,
    is_distinctive,
)
from robonix_pilot.settings.yaml_file import Node


def read_file(layer: Layer, root: Node, node_name: str, *, shared: bool) -> None:
    """A `shared` file may have been given to every node, and need not have a section for ours."""
    if root.is_null:
        layer.warnings.append(f"{root.source} is empty")
    if not _has_sections(root):
        layer.read(root, Unknown.REFUSE)
        return
    sections = list(_sections(root, ""))
    ours = [(pattern, node) for pattern, node in sections if _applies(pattern, node_name)]
    for pattern, node in ours:
        layer.read(node, Unknown.REFUSE_TYPOS if pattern.endswith("*") else Unknown.REFUSE)
    is_named = any(not pattern.endswith("*") for pattern, _ in ours)
    for pattern, node in sections:
        # Beside a section that names this pilot, another name is another node, unless it is a slip.
        if _applies(pattern, node_name) or (is_named and not _is_slip(pattern, node_name)):
            continue
        layer.faults += [
            f"{entry.where}: {key} is set for {pattern!r:.60}, and this node is {node_name}; "
            f"correct that name, or give {node_name} a section of its own"
            for key, entry in _settings_in(node, pattern)
            if BY_KEY[key].name not in layer.values
        ]
    if not ours:
        notes = layer.warnings if shared else layer.faults
        notes.append(f"{root.source} has no section for {node_name}; key it with '/**'")


def _settings_in(section: Node, pattern: str) -> list[tuple[str, Node]]:
    """The entries of another node's section that look meant for a pilot."""
    is_a_pilot = re.search(r"(^|[/_])pilot[^/]*$", pattern, re.IGNORECASE)
    entries = flattened(section)
    return [(k, entry) for k, entry in entries if is_distinctive(k) or (is_a_pilot and k in BY_KEY)]


def _is_slip(pattern: str, node_name: str) -> bool:
    """`pilto`, `Pilot` and the package's name are slips for `pilot`. `pilot2` is another pilot."""
    theirs, ours = pattern.rpartition("/")[2], node_name.rpartition("/")[2]
    return theirs != ours and (theirs == "robonix_pilot" or sorted(theirs.lower()) == sorted(ours))


def _has_sections(node: Node) -> bool:
    entries = node.mapping() if node.is_mapping else {}
    return any(
        key.startswith("/") or key == PARAMETERS or (key not in GROUPS and _has_sections(entry))
        for key, entry in entries.items()
    )


def _sections(node: Node, pattern: str) -> Iterator[tuple[str, Node]]:
    """Each `ros__parameters` block, with the node name or pattern that leads to it."""
    for key, entry in node.mapping().items():
        if key == PARAMETERS:
            yield pattern or "/**", entry
        elif advice := suggestion(key, [PARAMETERS], cutoff=0.8):
            raise entry.error(f"unknown key {key!r:.60}{advice}")
        elif entry.is_mapping:
            yield from _sections(entry, f"{pattern.rstrip('/')}/{key}" if pattern else key)
        else:
            raise entry.error(f"indent {key!r:.60} under '{PARAMETERS}:'")


def _applies(pattern: str, node_name: str) -> bool:
    # ROS would drop a section keyed `pilot` as soon as the node is given a namespace.
    if pattern == node_name.rpartition("/")[2]:
        return True
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    parts = [wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part]
    return re.fullmatch("".join(parts), node_name) is not None
