"""The journal, as the engine needs it."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from robonix_pilot.core.calls import Batch, CallRecord
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.events import Event
from robonix_pilot.core.messages import Message
from robonix_pilot.core.tasks import Standing, Task, Wait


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


class Hold(enum.Enum):
    """What keeps an entry of the queue back, whatever its turn."""

    NONE = "none"
    PAUSED = "paused"  # by an operator
    HELD = "held"  # until an operator resumes it
    WITH_TRIGGERS = "with_triggers"  # a task for later; resuming the triggers frees it too


@dataclass(frozen=True)
class Later:
    """Of a task for later. It shares the budget of the task that set it."""

    id: str
    due: float  # seconds since the epoch
    is_relative: bool = False  # it was given as "in so many seconds"
    set_by: str = ""  # a task's id
    origin: str = ""  # the id of the first task, which a person or a trigger gave
    tokens_left: int | None = None  # None: there is no limit
    usd_left: float | None = None

    @property
    def has_budget(self) -> bool:
        return (self.tokens_left, self.usd_left) != (None, None)

    def after(self, usage: Usage) -> Later:
        tokens, usd = self.tokens_left, self.usd_left
        return replace(
            self,
            tokens_left=None if tokens is None else tokens - usage.tokens,
            usd_left=None if usd is None else usd - (usage.cost_usd or 0),
        )


@dataclass(frozen=True)
class QueueRecord:
    """An entry of the queue. The journal keeps it until its task has its final status."""

    task: Task
    priority: int
    standing: Standing
    position: float  # the order among equals
    accepted: float
    hold: Hold = Hold.NONE
    hold_cause: str = ""
    later: Later | None = None
    scheduled: bool = False  # its time has not come
    started: bool = False
    beside: bool = False  # another task had its session's conversation, so it got its own
    corrections: tuple[str, ...] = ()  # the messages that have steered it
    parts: tuple[str, ...] = ()  # that it has used
    displaced: tuple[str, ...] = ()  # those of them that another task has used since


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
        """Whether the last process ended with a stop or an operator's decision still unwritten."""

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

    def enqueue(self, record: QueueRecord) -> None:
        """It may wait for the next write. The task's login is left out."""

    def update_queued(self, record: QueueRecord, *, urgent: bool) -> None:
        """All but its task. Unless it is urgent, it may wait for the next write."""

    def queued(self) -> Sequence[QueueRecord]:
        """Raises JournalError."""

    def open_batch(self, task_id: str, batch: OpenBatch) -> None: ...

    def close_batch(self, batch_id: str, note: str = "", cleared_by: str | None = None) -> None:
        """The batch has ended, or a person vouches so. The note is added to its calls."""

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
