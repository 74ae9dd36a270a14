"""The checks that a task passes before it reaches a session."""

from __future__ import annotations

import hashlib
import time
from dataclasses import replace
from typing import TypeVar

from robonix_pilot.core.commands import Instruct, Invalid
from robonix_pilot.core.options import Limits
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.state.conditions import ConditionError
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import MAX_PRIORITY, ErrorCode, Source, Task, TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.tools.cache import ToolboxCache

K = TypeVar("K")
T = TypeVar("T")

MAX_ID_CHARS = 128
MAX_ATTACHMENTS = 8
MAX_BACKLOG = 10_000
REMEMBERED = 4096
REDISCOVERY_S = 10.0

_WORTH_RESENDING = (ErrorCode.BUSY, ErrorCode.INACTIVE, ErrorCode.JOURNAL_FAILED)


class Checks:
    def __init__(
        self, journal: Journal, limits: Limits, repeat_window_s: float, toolboxes: ToolboxCache
    ) -> None:
        self._toolboxes = toolboxes
        self._journal = journal
        self._limits = limits
        self._repeat_window_s = repeat_window_s
        self._ids: dict[int, None] = {}  # refused ones too, which the journal does not keep
        self._texts: dict[str, tuple[float, bool]] = {}  # a repeat until, and whether it is noted

    def is_repeat(self, task: Task) -> bool:
        """By id, or by content if there is none. Call it once for each arrival."""
        if task.task_id:
            key = hash((task.session_id, task.task_id))
            seen = key in self._ids or self._journal.knows(task.session_id, task.task_id)
            _remember(self._ids, key, None)
            return seen
        pictures = task.command.attachments if isinstance(task.command, Instruct) else ()
        words = repr(replace(task, source=Source.TEXT, delivery=None)).encode(errors="replace")
        content = b"".join([words, task.audio, *(picture.data for picture in pictures)])
        digest, now = hashlib.sha256(content).hexdigest(), time.monotonic()
        until, noted = self._texts.get(digest, (0.0, False))
        repeat = now < until
        if repeat and not noted:
            self._journal.note_repeating(digest)
        # The window slides, so a publisher that is left repeating never gets through again.
        _remember(self._texts, digest, (now + self._repeat_window_s, repeat))
        return repeat

    def note_refusal(self, submission: Submission, refusal: TaskError) -> None:
        """A task that was refused for the pilot's own state can be sent again under its id."""
        if refusal.code in _WORTH_RESENDING and not submission.repeat:
            self._ids.pop(hash((submission.task.session_id, submission.task.task_id)), None)

    def expect_repeats(self) -> None:
        """What was being repeated before a restart is still a repeat once it has found us again."""
        until = time.monotonic() + REDISCOVERY_S
        self._texts = dict.fromkeys(self._journal.take_repeating(), (until, False))

    def check(self, submission: Submission) -> None:
        """Raise TaskError unless the task is well formed, and can be recorded some day."""
        task, command, limits = submission.task, submission.task.command, self._limits
        if isinstance(command, Invalid):
            raise TaskError(ErrorCode.INVALID_TASK, command.problem)
        pictures = command.attachments if isinstance(command, Instruct) else ()
        sizes = (
            ("task_id", len(task.task_id), MAX_ID_CHARS, "characters"),
            ("session_id", len(task.session_id), MAX_ID_CHARS, "characters"),
            ("text", len(task.text), limits.text_chars, "characters"),
            ("audio", len(task.audio), limits.audio_bytes, "bytes"),
            ("list of attachments", len(pictures), MAX_ATTACHMENTS, "pictures"),
            (
                "list of attachments",
                sum(len(p.data) for p in pictures),
                limits.context_chars,
                "bytes",
            ),
        )
        for name, size, limit, unit in sizes:
            if size > limit:
                message = f"the task's {name} has {size} {unit}; the limit is {limit}"
                raise TaskError(ErrorCode.INVALID_TASK, message)
        if abs(task.priority) > MAX_PRIORITY:
            message = f"the priority must be from -{MAX_PRIORITY} to {MAX_PRIORITY}"
            raise TaskError(ErrorCode.INVALID_TASK, message)
        if task.expect.strip():
            conditions = self._toolboxes.policy.world.conditions
            try:
                submission.expect = conditions.compile(sanitize(task.expect))
            except ConditionError as error:
                raise TaskError(ErrorCode.INVALID_TASK, f"expect: {error}") from None
        if task.is_plain and not (task.text or task.audio):
            raise TaskError(ErrorCode.INVALID_TASK, "the task has neither text nor audio")
        if self._journal.backlog > MAX_BACKLOG:
            raise TaskError(
                ErrorCode.JOURNAL_FAILED, "the journal has been unwritable for too long"
            )


def _remember(memory: dict[K, T], key: K, value: T) -> None:
    memory.pop(key, None)
    memory[key] = value
    if len(memory) > REMEMBERED:
        del memory[next(iter(memory))]
