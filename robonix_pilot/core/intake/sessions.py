"""The sessions that are in memory. The journal has the rest."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator

from robonix_pilot.core.intake.session import Session
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.loop import Turn
from robonix_pilot.core.turn.operator_request import Decision
from robonix_pilot.core.turn.scope import Shared


class Sessions:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._sessions: dict[str, Session] = {}

    def busy(self) -> Iterator[tuple[str, Session]]:
        return ((name, session) for name, session in list(self._sessions.items()) if session.turn)

    def load(self, session_id: str) -> Session:
        """Raises JournalError."""
        if session_id not in self._sessions:
            self._sessions[session_id] = Session(session_id, self._shared)
        return self._sessions[session_id]

    def open(self, session_id: str) -> Session:
        """The session for a new task. Raises TaskError."""
        limit = self._shared.parts.limits.sessions
        busy = [name for name, _ in self.busy()]
        if session_id not in busy and len(busy) >= limit:
            raise TaskError(ErrorCode.BUSY, f"{limit} sessions are already busy")
        if session_id not in self._sessions:
            self._evict(keep=limit - 1)
        try:
            return self.load(session_id)
        except JournalError as error:
            raise TaskError(ErrorCode.JOURNAL_FAILED, str(error)) from error

    def decide(self, call_id: str, *, allow: bool, reason: str) -> Turn | None:
        """Approve or refuse a waiting call. Returns its turn, or None if no such call waits."""
        for _, session in self.busy():
            operator_request = session.turn.operator_request if session.turn else None
            if operator_request and (
                operator_request.waiting.kind,
                operator_request.waiting.call_id,
            ) == (Wait.APPROVAL, call_id):
                operator_request.decide(
                    Decision(allow, sanitize(reason[:1000]) or "the operator refused it")
                )
                return session.turn
        return None

    async def keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(self._shared.parts.turn.session_idle_s / 4)
            self._evict(keep=self._shared.parts.limits.sessions)

    def _evict(self, keep: int) -> None:
        if self._shared.parts.journal.backlog:
            return  # memory has the only whole copy
        expired = time.monotonic() - self._shared.parts.turn.session_idle_s
        for name, session in sorted(self._sessions.items(), key=lambda item: item[1].last_used):
            if session.turn is None and (session.last_used < expired or len(self._sessions) > keep):
                del self._sessions[name]
