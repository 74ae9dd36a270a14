"""The toolbox of the moment, for the files that are in force and for those of older tasks."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from robonix_pilot.core.builtin_tools import ALL
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.check import PolicyCheck, Problem
from robonix_pilot.core.policy.rules import Policy, Target
from robonix_pilot.core.ports import Executor, ExecutorError
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.core.tools.builtins import Builtins
from robonix_pilot.core.tools.toolbox import Toolbox
from robonix_pilot.core.user_files import UserFiles

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checked:
    """A toolbox, and what of its policy cannot be applied."""

    files: UserFiles
    check: PolicyCheck
    toolbox: Toolbox
    problems: list[Problem]


class ToolboxCache:
    """Gives the same Toolbox until the capabilities or the files really change."""

    def __init__(
        self,
        executor: Executor,
        files: UserFiles,
        builtins: Callable[[UserFiles], Builtins],
        json_depth: int,
    ) -> None:
        self.files = files  # those in force
        self.latest: Toolbox | None = None
        self.problems: list[Problem] = []  # of the policy, with the latest capabilities
        self.check = PolicyCheck(files.policy)
        # For each reading that a reload has removed. The guards of an older task still need it.
        self.former_readings: dict[str, Toolbox] = {}
        self._executor = executor
        self._builtins = builtins
        self._json_depth = json_depth
        self._of_older_tasks: WeakKeyDictionary[UserFiles, Toolbox] = WeakKeyDictionary()
        self._open = asyncio.Event()
        self._open.set()

    @property
    def policy(self) -> Policy:
        return self.files.policy

    async def get(self, files: UserFiles | None = None) -> Toolbox:
        """For a task that began with these files. The present policy holds too.

        Raises TaskError.
        """
        offered = await self._offered()
        known, builtins = self.latest, self._builtins(self.files)
        if known is None or not known.is_of(offered, builtins):
            known = self._take(self._make(self.files, self.check, offered))
        if files is None or files is self.files:
            return known
        older, builtins = self._of_older_tasks.get(files), self._builtins(files)
        if older is None or not older.is_of(offered, builtins):
            older = Toolbox(offered, builtins, self.policy, self._json_depth, earlier=files.policy)
            self._of_older_tasks[files] = older
        return older

    def is_outdated(self, target: Target) -> bool:
        """Whether a reload has come since it was resolved."""
        checked = target.policy
        return checked is not None and (checked is not self.policy or not self._open.is_set())

    def sources_of_readings(self) -> list[Capability]:
        """What the guards of a running task may still read."""
        readers = self.former_readings | dict.fromkeys(self.policy.world.state, self.latest)
        found = []
        for reading, toolbox in readers.items():
            with suppress(RefusedError):
                found += [toolbox.source_of(reading).capability] if toolbox else []
        return found

    @contextmanager
    def closed(self) -> Iterator[None]:
        """Meanwhile `get` waits, so that no call meets new capabilities under the old policy."""
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()

    async def try_out(self, files: UserFiles, offered: Sequence[Capability]) -> Checked:
        """It changes nothing. In a thread, because many rules and tools would hold up a stop."""
        check = self.check.followed_by(files.policy)
        return await asyncio.to_thread(self._make, files, check, offered)

    def use(self, new: Checked) -> None:
        """Put its files in force."""
        readers = self.former_readings | dict.fromkeys(self.policy.world.state, self.latest)
        self.former_readings = {
            reading: toolbox
            for reading, toolbox in readers.items()
            if toolbox and reading not in new.files.policy.world.state
        }
        self.files, self.check = new.files, new.check
        self._of_older_tasks.clear()
        self._take(new)

    async def _offered(self) -> Sequence[Capability]:
        """Asked again if a reload has come between the question and its answer."""
        while True:
            await self._open.wait()
            files = self.files
            try:
                offered = await self._executor.capabilities()
            except ExecutorError as error:
                raise TaskError(ErrorCode.EXECUTOR_UNAVAILABLE, str(error)) from error
            if files is self.files and self._open.is_set():
                return offered

    def _make(self, files: UserFiles, check: PolicyCheck, offered: Sequence[Capability]) -> Checked:
        toolbox = Toolbox(offered, self._builtins(files), files.policy, self._json_depth)
        present = {one.contract_id for one in offered}
        promised = [one for one in files.promised if one.contract_id not in present]
        routines = [one.capability for one in toolbox.builtins.routines]
        return Checked(
            files, check, toolbox, check.problems([*offered, *promised, *ALL, *routines])
        )

    def _take(self, new: Checked) -> Toolbox:
        for problem in new.problems:
            if problem not in self.problems:
                log.error("The policy cannot be applied: %s", problem.message)
        self.latest, self.problems = new.toolbox, new.problems
        return new.toolbox
