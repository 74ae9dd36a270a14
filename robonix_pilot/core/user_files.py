"""What the user's files say, as one value. A task keeps the one that it began with."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.planner import Goals
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.routines.routine import Routine


@dataclass(frozen=True, eq=False)
class UserFiles:
    policy: Policy = field(default_factory=Policy)
    routines: tuple[Routine, ...] = ()
    goals: Goals | None = None
    promised: Sequence[Capability] = ()  # the robot has them, but may not offer them yet


class ReloadError(Exception):
    """The old files stay in force. The message names the cause, with its file and line."""


@dataclass(frozen=True)
class NewFiles:
    """They have been read, and are not yet in force."""

    files: UserFiles
    offered: Sequence[Capability]  # what the robot would offer with them
    changes: Sequence[str]  # of the capabilities and the world, a line each


class FileSource(Protocol):
    """Where the files come from. Each `read` is followed by `commit` or `discard`."""

    async def read(self, saved: Sequence[Routine]) -> NewFiles:
        """`saved` are the routines that are in no file. Raises ReloadError."""

    def may_come_later(self, match: str) -> bool:
        """Whether the new files let a capability with such a name be offered later."""

    async def commit(self, still_read: Collection[Capability]) -> None:
        """Offer the new capabilities. Those that are `still_read` go on answering, unlisted.

        Raises ReloadError.
        """

    async def discard(self) -> None: ...
