"""Reads the user's files again, and puts all of them in force, or none."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence

from robonix_pilot.core.changes import changes_between
from robonix_pilot.core.policy.check import Problem
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.state.reader import StateReader
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.tools.cache import ToolboxCache
from robonix_pilot.core.user_files import FileSource, ReloadError

log = logging.getLogger(__name__)


class Reloader:
    def __init__(
        self,
        source: FileSource | None,
        toolboxes: ToolboxCache,
        library: Library,
        state: StateReader,
    ) -> None:
        self._source = source
        self._toolboxes = toolboxes
        self._library = library
        self._state = state
        self._one_at_a_time = asyncio.Lock()

    async def reload(self) -> str | ReloadError:
        """What has changed, a line for each kind of thing, or why nothing has."""
        try:
            if self._source is None:
                raise ReloadError("this pilot was not started from files")
            async with self._one_at_a_time:
                told = await self._reload(self._source)
        except (ReloadError, TaskError) as error:
            cause = str(error) if str(error).endswith("?") else f"{error}."
            refusal = ReloadError(f"{cause} The old files stay in force")
            log.error("Reload: %s", refusal)
            return refusal
        log.info("Reload: %s", "; ".join(told))
        return "\n".join(told)

    async def _reload(self, source: FileSource) -> list[str]:
        toolboxes, old = self._toolboxes, self._toolboxes.files
        await toolboxes.get()  # so that what is wrong already is known
        try:
            new = await source.read(list(self._library.saved.values()))
            checked = await toolboxes.try_out(new.files, new.offered)
            self._refuse(problems := checked.problems, source)
            with toolboxes.closed():
                await source.commit(toolboxes.sources_of_readings())
                toolboxes.use(checked)
                self._state.use(new.files.policy.world.state)
                self._library.use(new.files.routines)
        finally:
            await source.discard()
        changes = [*new.changes, *changes_between(old, new.files)] or ["nothing has changed"]
        return [*changes, *(f"it cannot be applied yet: {one.message}" for one in problems)]

    def _refuse(self, problems: Sequence[Problem], source: FileSource) -> None:
        """A capability that is missed already is no mistake of the new files."""
        missed = {one.unmatched for one in self._toolboxes.problems}
        for problem in problems:
            match = problem.unmatched
            if not (match and (match in missed or source.may_come_later(match))):
                raise ReloadError(problem.message)
