"""What the planner has yet to be told: instructions, and the outcomes of jobs."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.context.pictures import scale_all
from robonix_pilot.core.context.prompts import VOICE
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT, sanitize
from robonix_pilot.core.turn.scope import Scope
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.waits import within


def outcome_message(record: CallRecord) -> UserMessage:
    call = record.call
    text = f"{PILOT}Job {call.call_id} ({call}) ended. {record.state.value}: {record.detail}"
    return UserMessage(text, Origin.OUTCOME, (), call.call_id, record.state, record.detail)


class PendingMessages:
    """Things wait here because nothing may come between a call and its result in the history."""

    def __init__(self, scope: Scope) -> None:
        self.instructions: deque[Submission] = deque()
        self.jobs: list[PlanStep] = []
        self.recovered: Sequence[CallRecord] = ()  # outcomes left over from before a restart
        self.arrived = asyncio.Event()  # set whenever a step ends
        self._scope = scope

    def deliver_outcomes(self) -> list[PlanStep]:
        for record in self.recovered:
            self._scope.transcript.append(outcome_message(record))
        self.recovered = ()
        ended = [job for job in self.jobs if job.result is not None]
        for job in ended:
            self.jobs.remove(job)
            images = job.result.images if job.result else ()
            self._scope.show(replace(outcome_message(job.record), images=images))
        return ended

    async def deliver_instructions(self) -> None:
        scope = self._scope
        while self.instructions:
            submission = self.instructions[0]
            text, attachments = submission.task.text, submission.options.attachments
            if attachments:
                scaling = scale_all(scope.parts, attachments, "attachment")
                attachments, notes = await scope.interrupt.guard(scaling)
                text = " ".join([text, *notes]).strip() or "(A picture.)"
            scope.show(UserMessage(sanitize(text), images=attachments))
            self.instructions.popleft()
            scope.vetoed.clear()
            if submission.spoken:
                scope.transcript.note(VOICE)

    def deliver_rest(self) -> None:
        """At the end of a turn, so that the next one knows what was asked and what happened."""
        self.deliver_outcomes()
        while self.instructions:
            if text := self.instructions.popleft().task.text:
                self._scope.transcript.append(UserMessage(text))

    async def wait_for_a_job(self) -> None:
        """No model is called meanwhile. A session that hears nothing for too long expires."""
        scope, idle_s = self._scope, self._scope.parts.turn.session_idle_s
        if any(job.result is not None for job in self.jobs):
            return
        scope.wait_for(Wait.BACKGROUND)
        while not any(job.result is not None for job in self.jobs):
            left = scope.last_event + idle_s - time.monotonic()
            if left <= 0:
                message = f"the session expired: no news of its jobs for {idle_s:g} s"
                raise TaskError(ErrorCode.TIME_LIMIT, message)
            self.arrived.clear()
            with suppress(TimeoutError):
                await scope.interrupt.guard(within(left, self.arrived.wait()))
