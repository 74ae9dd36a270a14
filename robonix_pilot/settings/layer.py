"""The settings that one source gives, read from YAML in either of its layouts."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from robonix_pilot.settings.declaration import Value
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.schema import DECLARATIONS
from robonix_pilot.settings.yaml_file import Node

_PARAMETERS = "ros__parameters"
SIM_TIME = "use_sim_time"  # the one parameter of ROS's own that the pilot passes on
_GROUPS = frozenset(name.partition(".")[0] for name in DECLARATIONS if "." in name)
_BY_KEY = {key: d for d in DECLARATIONS.values() for key in (d.name, *d.about.keys)}


class Unknown(enum.Enum):
    """Which keys that are no setting stop the start. The others are warned of."""

    REFUSE = enum.auto()
    REFUSE_TYPOS = enum.auto()  # where other nodes' parameters stand too
    WARN = enum.auto()


@dataclass
class Layer:
    values: dict[str, Value] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    sim_time: bool | None = None

    def set(self, name: str, value: Value, source: str) -> None:
        self.values[name] = value
        self.sources[name] = source

    def read_file(self, root: Node, node_name: str) -> None:
        """Read plain settings, or the sections of a ROS params file that apply to the node."""
        if root.is_null:
            self.warnings.append(f"{root.source} is empty")
        if not _has_sections(root):
            self.read(root, Unknown.REFUSE)
            return
        sections = _sections(root, "")
        ours = [(pattern, node) for pattern, node in sections if _applies(pattern, node_name)]
        if not ours:
            self.warnings.append(f"{root.source} has no section for {node_name}; key it with '/**'")
        for pattern, node in ours:
            self.read(node, Unknown.REFUSE_TYPOS if pattern.endswith("*") else Unknown.REFUSE)

    def read(self, node: Node, unknown: Unknown) -> None:
        """Read nested or dotted keys."""
        seen: dict[str, Node] = {}
        for key, entry in _flattened(node, ""):
            if key == SIM_TIME:
                self.sim_time = entry.flag()
                continue
            if key not in _BY_KEY:
                self.pass_over(key, entry.where, unknown)
                continue
            name = _BY_KEY[key].name
            if name in seen:
                raise entry.error(f"{name} is already set on line {seen[name].line}; remove one")
            seen[name] = entry
            if entry.is_null:
                self.warnings.append(f"{entry.where}: {name} has no value, and is left as it was")
            else:
                self.set(name, _BY_KEY[key].read(entry), entry.where)

    def pass_over(self, key: str, where: str, unknown: Unknown) -> None:
        """Refuse, or warn of, a key that is no setting."""
        # `api_key:sk-...`, with no space, is one key to YAML. Its value must not be shown.
        key = re.split(r"[:= ]", key)[0]
        head, leaf = key.partition(".")[0], key.rpartition(".")[2]
        known = [*_BY_KEY, *_GROUPS, _PARAMETERS, SIM_TIME]
        close = suggestion(key, known, cutoff=0.8)
        # The right key at the wrong depth, as a slip of the indentation makes it.
        moved = [name for name in DECLARATIONS if name.rpartition(".")[2] == leaf]
        advice = f"; did you mean '{moved[0]}'?" if moved and not close else suggestion(key, known)
        message = f"{where}: unknown setting {key!r:.60}{advice}"
        is_typo = bool(close or moved) or head in _GROUPS
        if unknown is Unknown.REFUSE or (unknown is Unknown.REFUSE_TYPOS and is_typo):
            raise ConfigError(message)
        self.warnings.append(message)


def _flattened(node: Node, prefix: str) -> Iterator[tuple[str, Node]]:
    for key, entry in node.mapping().items():
        if prefix + key in _GROUPS:
            yield from _flattened(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, entry


def _has_sections(node: Node) -> bool:
    entries = node.mapping() if node.is_mapping else {}
    return any(
        key.startswith("/") or key == _PARAMETERS or (key not in _GROUPS and _has_sections(entry))
        for key, entry in entries.items()
    )


def _sections(node: Node, pattern: str) -> Iterator[tuple[str, Node]]:
    """Each `ros__parameters` block, with the node name or pattern that leads to it."""
    for key, entry in node.mapping().items():
        if key == _PARAMETERS:
            yield pattern or "/**", entry
        elif advice := suggestion(key, [_PARAMETERS], cutoff=0.8):
            raise entry.error(f"unknown key {key!r:.60}{advice}")
        elif entry.is_mapping:
            yield from _sections(entry, f"{pattern.rstrip('/')}/{key}" if pattern else key)
        else:
            raise entry.error(f"indent {key!r:.60} under '{_PARAMETERS}:'")


def _applies(pattern: str, node_name: str) -> bool:
    # ROS would drop a section keyed `pilot` as soon as the node is given a namespace.
    if pattern == node_name.rpartition("/")[2]:
        return True
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    parts = [wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part]
    return re.fullmatch("".join(parts), node_name) is not None
