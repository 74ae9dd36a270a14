"""The settings that one source gives, read from nested or dotted keys."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from robonix_pilot.settings.declaration import Value
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.schema import DECLARATIONS
from robonix_pilot.settings.yaml_file import Node

PARAMETERS = "ros__parameters"
SIM_TIME = "use_sim_time"  # the one parameter of ROS's own that the pilot passes on
GROUPS = frozenset(name.partition(".")[0] for name in DECLARATIONS if "." in name)
BY_KEY = {key: d for d in DECLARATIONS.values() for key in (d.name, *d.about.keys)}
_PILOT_GROUPS = ("vlm.", "turn.", "limits.", "voice.", "grpc.")


class Unknown(enum.Enum):
    """Which keys that are no setting stop the start. The others are warned of."""

    REFUSE = enum.auto()
    REFUSE_TYPOS = enum.auto()  # where other nodes' parameters stand too
    MANIFEST = enum.auto()  # all but the model options of Robonix's pilot, which loosen no rule


@dataclass
class Layer:
    values: dict[str, Value] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # what was meant as a setting, and sets nothing
    sim_time: bool | None = None

    def set(self, name: str, value: Value, source: str) -> None:
        self.values[name] = value
        self.sources[name] = source

    def read(self, node: Node, unknown: Unknown) -> None:
        node.mapping()  # raises if it is something else
        seen: dict[str, Node] = {}
        for key, entry in flattened(node):
            if key == SIM_TIME:
                self.sim_time = entry.flag()
            elif key in GROUPS:
                entry.mapping()  # it is empty, or this says what is wrong with it
            elif key not in BY_KEY:
                # A level too many, such as `pilot:` under `ros__parameters`, hides all below it.
                below = [name for name, _ in flattened(entry) if is_distinctive(name)]
                self.pass_over(".".join([key, *below[:1]]), entry.where, unknown)
            elif (name := BY_KEY[key].name) in seen:
                raise entry.error(f"{name} is already set on line {seen[name].line}; remove one")
            elif entry.is_null:
                self.faults.append(f"{entry.where}: {name} has no value; give one, or remove it")
            else:
                seen[name] = entry
                self.set(name, BY_KEY[key].read(entry), entry.where)

    def pass_over(self, key: str, where: str, unknown: Unknown) -> None:
        """Refuse, or warn of, a key that is no setting."""
        # `api_key:sk-...`, with no space, is one key to YAML. Its value must not be shown.
        key = re.split(r"[:= ]", key)[0]
        head, leaf = key.partition(".")[0], key.rpartition(".")[2]
        known = [*BY_KEY, *GROUPS, PARAMETERS, SIM_TIME]
        close = suggestion(key, known, cutoff=0.8)
        # The right key at the wrong depth, as a slip of the indentation makes it, or half of one.
        moved = [n for n in DECLARATIONS if n.rpartition(".")[2] in (leaf, f"{leaf}_file")]
        advice = f"; did you mean '{moved[0]}'?" if moved and not close else suggestion(key, known)
        tolerated = {
            Unknown.REFUSE: False,
            Unknown.REFUSE_TYPOS: head not in GROUPS,
            Unknown.MANIFEST: head == "vlm",
        }[unknown]
        message = f"{where}: unknown setting {key!r:.60}"
        if tolerated and not (close or moved):
            self.warnings.append(message + advice)
        else:
            self.faults.append(message + (advice or "; remove it, or see robonix-pilot --help-all"))


def flattened(node: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    """Each entry under its dotted name. Only the pilot's own groups are opened."""
    for key, entry in node.mapping().items() if node.is_mapping else ():
        if prefix + key in GROUPS and entry.is_mapping:
            yield from flattened(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, entry


def is_distinctive(key: str) -> bool:
    """Whether it is a setting by a name that is surely the pilot's. Any node may have an `id`."""
    named = key.endswith("_file") or key in ("atlas", "hooks", "require_keystone")
    return key in BY_KEY and (named or key.startswith(_PILOT_GROUPS))
