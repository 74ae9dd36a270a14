"""The routines of the user's file, and those that were saved while the pilot ran."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.storage import Journal

MAX_SAVED = 100
_KEY = "routines"


class Library:
    def __init__(self, written: Sequence[Routine], journal: Journal) -> None:
        self.saved: dict[str, Routine] = {}
        self.capabilities: tuple[Capability, ...] = ()  # a new tuple after each change
        self._written = {routine.name: routine for routine in written}
        self._journal = journal
        self._update()

    def load(self) -> None:
        """Raises JournalError."""
        self.saved = {one["name"]: Routine(**one) for one in self._journal.kept(_KEY) or ()}
        self._update()

    def all(self) -> list[Routine]:
        return list((self.saved | self._written).values())

    def find(self, name: str) -> Routine:
        """Raises RefusedError."""
        if (routine := self._written.get(name) or self.saved.get(name)) is None:
            names = ", ".join(one.name for one in self.all()) or "none"
            raise RefusedError(f"there is no routine {name!r:.60}; the routines are: {names:.1000}")
        return routine

    def save(self, routine: Routine) -> None:
        if routine.name not in self.saved and len(self.saved) >= MAX_SAVED:
            raise RefusedError(f"no more than {MAX_SAVED} routines can be saved")
        self.saved[routine.name] = routine
        self._store()

    def forget(self, name: str) -> None:
        """Raises RefusedError."""
        if self.saved.pop(self.find(name).name, None) is None:
            raise RefusedError(f"{name} is in routines_file: remove it there")
        self._store()

    def _store(self) -> None:
        fields = ("name", "description", "program")
        self._journal.keep(
            _KEY, [{f: getattr(one, f) for f in fields} for one in self.saved.values()]
        )
        self._update()

    def _update(self) -> None:
        self.capabilities = tuple(routine.capability for routine in self.all())
