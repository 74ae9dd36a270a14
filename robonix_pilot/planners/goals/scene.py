"""What is true at one moment: the names, the facts and the numbers."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from robonix_pilot.planners.goals.pddl.formulas import Atom


@dataclass(frozen=True)
class Scene:
    objects: Mapping[str, Collection[str]]  # for each type, the robot's own names, in order
    facts: frozenset[Atom]
    numbers: Mapping[Atom, float] = field(default_factory=dict)

    def name_for(self, written: str) -> str:
        """The robot's own spelling, if just one name fits. In a goal, a space is `_`."""
        return spelling_of(written, self._by_key.get(key_of(written), ()))

    @cached_property
    def _by_key(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for names in self.objects.values():
            for name in names:
                found.setdefault(key_of(name), set()).add(name)
        return found


def key_of(name: str) -> str:
    return name.replace(" ", "_").casefold()


def spelling_of(written: str, names: Collection[str]) -> str:
    """`written` itself, if it fits none of the names or several."""
    close = [name for name in names if key_of(name) == key_of(written)]
    fitting = [name for name in close if name.replace(" ", "_") == written] or close
    return fitting[0] if len(fitting) == 1 else written
