"""What the planner has yet to be told: instructions, and the outcomes of jobs."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.context.prompts import VOICE
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.waits import Interrupt, within


def outcome_message(record: CallRecord) -> UserMessage:
    call = record.call
    text = f"{PILOT}Job {call.call_id} ({call}) ended. {record.state.value}: {record.detail}"
    return UserMessage(text, Origin.OUTCOME, (), call.call_id, record.state, record.detail)


class PendingMessages:
    """Messages are queued until every open call has its result.

    Model APIs reject a history that has anything between a call and its result.
    """

    def __init__(
        self,
        transcript: Transcript,
        reporter: TurnReporter,
        pictures: TurnPictures,
        calls: TurnCalls,
        interrupt: Interrupt,
    ) -> None:
        self.instructions: deque[Submission] = deque()
        self.jobs: list[PlanStep] = []
        self.recovered: Sequence[CallRecord] = ()  # outcomes left over from before a restart
        self.call_ended = asyncio.Event()
        self._transcript = transcript
        self._reporter = reporter
        self._pictures = pictures
        self._calls = calls
        self._guard = interrupt.guard

    def deliver_outcomes(self) -> list[PlanStep]:
        for record in self.recovered:
            self._transcript.append(outcome_message(record))
        self.recovered = ()
        ended = [job for job in self.jobs if job.result is not None]
        for job in ended:
            self.jobs.remove(job)
            images = job.result.images if job.result else ()
            self._pictures.show(replace(outcome_message(job.record), images=images))
        return ended

    async def deliver_instructions(self) -> None:
        while self.instructions:
            submission = self.instructions[0]
            text, attachments = submission.task.text, submission.options.attachments
            if attachments:
                scaling = self._pictures.source.scale(attachments, "attachment")
                attachments, notes = await self._guard(scaling)
                text = " ".join([text, *notes]).strip() or "(A picture.)"
            self._pictures.show(UserMessage(text, images=attachments))
            self.instructions.popleft()
            self._calls.vetoed.clear()
            for job in self.jobs:
                self._calls.dispatcher.allow_replacing(job)
            if submission.spoken:
                self._transcript.note(VOICE)

    def deliver_rest(self) -> None:
        """At the end of a turn, so that the next one knows what was asked and what happened."""
        self.deliver_outcomes()
        while self.instructions:
            if text := self.instructions.popleft().task.text:
                self._transcript.append(UserMessage(text))

    async def wait_for_a_job(self, idle_s: float) -> None:
        """No planner is asked meanwhile. A session that hears nothing for `idle_s` expires."""
        if any(job.result is not None for job in self.jobs):
            return
        self._reporter.wait_for(Wait.BACKGROUND)
        while not any(job.result is not None for job in self.jobs):
            left = self._reporter.last_event + idle_s - time.monotonic()
            if left <= 0:
                message = f"the session expired: no news of its jobs for {idle_s:g} s"
                raise TaskError(ErrorCode.TIME_LIMIT, message)
            self.call_ended.clear()
            with suppress(TimeoutError):
                await self._guard(within(left, self.call_ended.wait()))
