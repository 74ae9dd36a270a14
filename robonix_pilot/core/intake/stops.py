"""A stop's way to whatever it names, and the report of whether that was seen to end."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.tasks import ErrorCode, StopReport, TaskError
from robonix_pilot.core.turn.scope import Shared


class Stops:
    def __init__(self, shared: Shared, sessions: Sessions, transcriptions: Transcriptions) -> None:
        self._gate = shared.gate
        self._executor = shared.parts.executor
        self._background = shared.background
        self._sessions = sessions
        self._transcriptions = transcriptions

    def abort(
        self,
        target: str = "",
        *,
        session_id: str | None = None,
        cause: str = "an operator stopped it",
    ) -> asyncio.Future[StopReport]:
        """It takes no lock and awaits nothing: every cancel is under way when it returns."""
        why = TaskError(ErrorCode.ABORTED, cause)

        def wanted(session: str, name: str = "") -> bool:
            return session_id in (None, session) and target in ("", session, name)

        endings = []
        for name, session in self._sessions.busy():
            task_id = "" if wanted(name) else target
            if session_id in (None, name) and (over := session.stop(why, task_id)):
                endings.append(over)
        for name, job in self._gate.running():
            if target == job.call.call_id and wanted(name, target):
                job.vetoed = True
                job.cancel(cause)
                endings.append(job.ended)
        audio = self._transcriptions.drop(why, lambda task: wanted(task.session_id, task.task_id))
        nothing = f"nothing is running under '{target:.128}'" if target else "nothing was running"
        everything = not target and session_id is None
        return self.report("stopped" if endings or audio else nothing, endings, look=everything)

    async def shut_down(self) -> StopReport:
        why = TaskError(ErrorCode.INTERRUPTED, "interrupted: the pilot is shutting down")
        self._transcriptions.drop(why, lambda _: True)
        await asyncio.gather(*(session.shut_down(why) for _, session in self._sessions.busy()))
        return await self.report("stopped")

    def report(
        self, message: str, after: Sequence[asyncio.Event] = (), *, look: bool = False
    ) -> asyncio.Future[StopReport]:
        """The message, unless any call at all is then still in doubt, or `look` finds motion."""

        async def verdict() -> StopReport:
            for ending in after:
                await ending.wait()
            if doubts := self._gate.unconfirmed.describe():
                return StopReport(False, f"stop unconfirmed: {doubts}. {HOW_TO_CLEAR}")
            if look and (motion := await self._executor.other_motion()):
                return StopReport(False, f"no call of ours is running, but {motion}")
            return StopReport(True, message)

        return asyncio.shield(self._background.spawn(verdict()))
