"""The sessions that are in memory. The journal has the rest."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from dataclasses import replace

from robonix_pilot.core.commands import Budget
from robonix_pilot.core.intake.session import Session
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.state.conditions import ConditionError
from robonix_pilot.core.storage import JournalError, Later
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.turn.loop import Turn
from robonix_pilot.core.turn.operator import OperatorReply
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.waits import Background


class Sessions:
    def __init__(self, services: Services, background: Background) -> None:
        self._services = services
        self._journal = services.dispatcher.journal
        self._options = services.options
        self._limits = services.limits
        self._background = background
        self._sessions: dict[str, Session] = {}

    def has_known(self, name: str) -> bool:
        """Whether it is the whole id of an idle session, or of a busy session's past task."""
        busy = {turn.reporter.session_id for turn in self.turns()}
        return name in self._sessions or any(self._journal.knows(one, name) for one in busy)

    def turns(self) -> Iterator[Turn]:
        return (turn for session in list(self._sessions.values()) for turn in session.turns)

    def turns_of(self, session_id: str) -> list[Turn]:
        """In the order of the queue."""
        return self._sessions[session_id].turns if session_id in self._sessions else []

    def load(self, session_id: str) -> Session:
        """Raises JournalError."""
        if session_id not in self._sessions:
            self._evict(keep=self._limits.sessions - 1)
            self._sessions[session_id] = Session(session_id, self._services, self._background)
        return self._sessions[session_id]

    def start(self, entry: Entry) -> None:
        """Give it a turn. Raises TaskError."""
        if entry.record.later:
            entry.submission.task = replace(entry.task, budget=_budget_of(entry.record.later))
        self.read_expect(entry)
        try:
            self.load(entry.task.session_id).start(entry)
        except JournalError as error:
            raise TaskError(ErrorCode.JOURNAL_FAILED, str(error)) from error

    def read_expect(self, entry: Entry) -> None:
        """Of a task from before a restart. Raises TaskError if the policy no longer allows it."""
        submission = entry.submission
        if submission.expect is None and submission.task.expect.strip():
            conditions = self._services.dispatcher.toolboxes.policy.world.conditions
            try:
                submission.expect = conditions.compile(submission.task.expect)
            except ConditionError as error:
                raise TaskError(ErrorCode.INVALID_TASK, f"expect: {error}") from None

    def decide(self, call_id: str, *, allow: bool, reason: str) -> Turn | None:
        """Approve or refuse a waiting call. Returns its turn, or None if no such call waits."""
        for turn in self.turns():
            asked = turn.operator_request
            if asked and (asked.waiting.kind, asked.waiting.call_id) == (Wait.APPROVAL, call_id):
                asked.decide(OperatorReply(allow, reason[:1000] or "the operator refused it"))
                return turn
        return None

    async def shut_down(self, why: TaskError) -> None:
        sessions = self._sessions.values()
        await asyncio.gather(*(one.shut_down(turn, why) for one in sessions for turn in one.turns))

    async def keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(self._options.session_idle_s / 4)
            self._evict(keep=self._limits.sessions)

    def _evict(self, keep: int) -> None:
        if self._journal.backlog:
            return  # memory has the only whole copy
        expired = time.monotonic() - self._options.session_idle_s
        for name, session in sorted(self._sessions.items(), key=lambda item: item[1].last_used):
            if not session.turns and (session.last_used < expired or len(self._sessions) > keep):
                del self._sessions[name]


def _budget_of(later: Later) -> Budget:
    if any(left is not None and left <= 0 for left in (later.tokens_left, later.usd_left)):
        raise TaskError(ErrorCode.BUDGET_LIMIT, "the task that set it has used up their budget")
    return Budget(later.tokens_left or 0, later.usd_left or 0)
