"""What the planner has yet to be told: instructions, and the outcomes of jobs."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.context.prompts import VOICE
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.tasks import ErrorCode, TaskError, Wait
from robonix_pilot.core.text import PILOT, excerpt
from robonix_pilot.core.turn.context import TurnContext
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.waits import within


def outcome_message(record: CallRecord, limit: int, job_id: str = "") -> UserMessage:
    job_id, result = job_id or record.call.call_id, excerpt(record.detail, limit)
    text = f"{PILOT}Job {job_id} ({record.call.brief()}) ended. {record.state.value}: {result}"
    return UserMessage(text, Origin.OUTCOME, (), job_id, record.state, result)


class PendingMessages:
    """Messages are queued until every open call has its result.

    Model APIs reject a history that has anything between a call and its result.
    """

    def __init__(self, turn: TurnContext) -> None:
        self.instructions: deque[Submission] = deque()
        self.jobs: list[PlanStep] = []
        self.recovered: Sequence[CallRecord] = ()  # outcomes left over from before a restart
        self._transcript = turn.transcript
        self._reporter = turn.reporter
        self._pictures = turn.pictures
        self._calls = turn.calls
        self._guard = turn.interrupt.guard

    def deliver_outcomes(self) -> list[PlanStep]:
        limit = self._transcript.result_chars
        for record in self.recovered:
            self._transcript.append(outcome_message(record, limit))
        self.recovered = ()
        ended = [job for job in self.jobs if job.result is not None]
        for job in ended:
            self.jobs.remove(job)
            images = job.result.images if job.result else ()
            self._pictures.show(replace(outcome_message(job.record, limit, job.id), images=images))
        return ended

    async def deliver_instructions(self) -> str:
        """Returns their words."""
        texts = []
        while self.instructions:
            submission = self.instructions[0]
            text, attachments = submission.task.text, submission.options.attachments
            if attachments:
                scaling = self._pictures.source.scale(attachments, "attachment")
                attachments, notes = await self._guard(scaling)
                text = " ".join([text, *notes]).strip() or "(A picture.)"
            self._pictures.show(UserMessage(text, images=attachments))
            texts.append(self.instructions.popleft().task.text)
            self._calls.vetoed.clear()
            for job in self.jobs:
                self._calls.dispatcher.allow_replacing(job)
            if submission.spoken:
                self._transcript.note(VOICE)
        return "\n".join(filter(None, texts))

    def deliver_rest(self) -> None:
        """At the end of a turn, so that the next one knows what was asked and what happened."""
        self.deliver_outcomes()
        while self.instructions:
            if text := self.instructions.popleft().task.text:
                self._transcript.append(UserMessage(text))

    async def wait_for_a_job(self, idle_s: float) -> None:
        """No planner is asked meanwhile. A session that hears nothing for `idle_s` expires."""
        if self._has_ended_job():
            return
        self._reporter.wait_for(Wait.BACKGROUND)
        while not self._has_ended_job():
            left = self._reporter.last_event + idle_s - time.monotonic()
            if left <= 0:
                message = f"the session expired: no news of its jobs for {idle_s:g} s"
                raise TaskError(ErrorCode.TIME_LIMIT, message)
            with suppress(TimeoutError):
                await self._guard(within(left, self._calls.until(self._has_ended_job)))

    def _has_ended_job(self) -> bool:
        return any(job.result is not None for job in self.jobs)
