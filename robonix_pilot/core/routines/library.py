"""The routines of the user's file, and those that were saved while the pilot ran."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.storage import Journal, JournalError

MAX_SAVED = 100
_KEY = "routines"


def saved_routines(kept: Callable[[str], Any]) -> list[Routine]:
    return [Routine(**one) for one in kept(_KEY) or ()]


class Library:
    def __init__(self, written: Sequence[Routine], journal: Journal) -> None:
        self.saved: dict[str, Routine] = {}
        self.routines: tuple[Routine, ...] = ()  # a new tuple after each change
        self._written = tuple(written)
        self._journal = journal
        self._listeners: list[Callable[[], None]] = []
        self._update()

    def load(self) -> None:
        """Raises JournalError."""
        self.saved = {routine.name: routine for routine in saved_routines(self._journal.kept)}
        self._update()

    def use(self, written: Sequence[Routine]) -> None:
        """The file has been read again."""
        self._written = tuple(written)
        self._update()
        for listener in self._listeners:
            listener()

    def on_reload(self, listener: Callable[[], None]) -> None:
        """Each routine is then a new object. A trigger that has not changed equals the old one."""
        self._listeners.append(listener)

    def beside(self, written: Sequence[Routine]) -> tuple[Routine, ...]:
        """All the routines, for a task that began when the file had these."""
        return self.routines if written is self._written else tuple(self._named(written).values())

    def find(self, name: str, written: Sequence[Routine] | None = None) -> Routine:
        """`written` is as for `beside`. Raises RefusedError."""
        is_present = written is None or written is self._written
        named = self._by_name if is_present else self._named(written or ())
        if (routine := named.get(name)) is None:
            names = ", ".join(named) or "none"
            raise RefusedError(f"there is no routine {name!r:.60}; the routines are: {names:.1000}")
        return routine

    async def save(self, routine: Routine) -> None:
        """It never replaces another. Raises RefusedError."""
        if (name := routine.name) in self._by_name:
            advice = f"choose another name, or first run `robonix-pilot routine forget {name}`"
            raise RefusedError(f"there is already a routine named {name}: {advice}")
        if len(self.saved) >= MAX_SAVED:
            raise RefusedError(f"no more than {MAX_SAVED} routines can be saved")
        await self._change(name, routine)

    async def forget(self, name: str) -> None:
        """Raises RefusedError."""
        if self.find(name).name not in self.saved:
            raise RefusedError(f"{name} is in routines_file: remove it there")
        await self._change(name, None)

    async def _change(self, name: str, routine: Routine | None) -> None:
        """It is on the disk when this returns. Otherwise nothing has changed."""
        before = self.saved.get(name)
        try:
            await self._journal.sync()  # so that nothing is queued for a disk that is full
            if self.saved.get(name) is not before:
                raise RefusedError(f"{name} has been changed by somebody else meanwhile")
            self._put(name, routine)
            await self._journal.sync()
        except JournalError as error:
            if self.saved.get(name) is not before:
                self._put(name, before)
            raise RefusedError(f"nothing was changed: {error}") from None

    def _put(self, name: str, routine: Routine | None) -> None:
        self.saved = {key: one for key, one in (self.saved | {name: routine}).items() if one}
        fields = ("name", "description", "program")
        self._journal.keep(
            _KEY, [{f: getattr(one, f) for f in fields} for one in self.saved.values()]
        )
        self._update()

    def _update(self) -> None:
        self._by_name = self._named(self._written)
        self.routines = tuple(self._by_name.values())

    def _named(self, written: Sequence[Routine]) -> dict[str, Routine]:
        return self.saved | {routine.name: routine for routine in written}
