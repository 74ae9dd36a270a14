"""The journal, as the engine needs it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.events import Event
from robonix_pilot.core.messages import Message
from robonix_pilot.core.tasks import Task, Wait


class JournalError(Exception):
    """The journal cannot be opened, read or written. The message is one line."""


@dataclass(frozen=True)
class Waiting:
    """A call that waits for an operator."""

    call_id: str
    kind: Wait
    expires: float  # seconds since the epoch, so that it means the same after a restart
    expect: str = ""  # of its task
    planner_state: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class OpenBatch:
    """A batch that was about to be sent, and has not been seen to end."""

    batch: Batch
    side_effects: bool
    calls: tuple[CallRecord, ...]


@dataclass(frozen=True)
class OpenTask:
    """A task with no final status."""

    task: Task
    turn_id: str
    calls: tuple[CallRecord, ...]
    untold: frozenset[str]  # the calls whose outcome is not in the history
    waiting: Waiting | None


class Journal(Protocol):
    """Writes survive the death of the process once they return, and never raise.

    Messages, and the events of model requests and calls, may wait a moment for the next write.
    A crash then loses only the latest of them, and never the opening of a batch.
    A write that fails is kept, and tried again before the next one.
    """

    @property
    def backlog(self) -> int:
        """How many writes are kept for another try."""

    @property
    def lost_changes(self) -> bool:
        """Whether the last process ended with a `keep` or a `set_waiting` still unwritten."""

    async def sync(self) -> None:
        """Return once every write would survive a power cut. Raises JournalError."""

    def record(self, event: Event) -> None: ...

    def store(
        self, session_id: str, messages: Mapping[int, Message], retire_below: int | None = None
    ) -> None:
        """In one step, take the start out of a history and put messages at their positions."""

    def forget(self, session_id: str) -> None:
        """Empty a session's history."""

    def set_waiting(self, session_id: str, task_id: str, waiting: Waiting | None) -> None: ...

    def open_batch(self, task_id: str, batch: OpenBatch) -> None: ...

    def close_batch(self, batch_id: str, note: str = "") -> None:
        """The batch has ended. The note is added to the record of its calls."""

    def keep(self, key: str, value: object) -> None:
        """Store a JSON value of the pilot's own, such as whether the triggers are paused."""

    def kept(self, key: str) -> Any:
        """None if there is no such value. Raises JournalError."""

    def note_repeating(self, digest: str) -> None:
        """Somebody keeps sending the task with this digest."""

    def take_repeating(self) -> Sequence[str]:
        """The latest such digests, which the journal then forgets."""

    def knows(self, session_id: str, task_id: str) -> bool: ...

    def history(self, session_id: str) -> tuple[int, list[Message]]:
        """The first message's position, and the messages. Raises JournalError."""

    def open_batches(self) -> Sequence[OpenBatch]: ...

    def open_tasks(self) -> Sequence[OpenTask]:
        """In the order in which they were accepted."""
