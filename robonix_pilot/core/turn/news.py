"""What the planner has yet to be told: instructions, outcomes and the pilot's notes."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.commands import Instruct
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.planner import Instruction, Outcome, Situation
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.turn.turn_pictures import TurnPictures


class News:
    def __init__(
        self, pictures: TurnPictures, task: str, recovered: Sequence[Outcome] = ()
    ) -> None:
        """`recovered` are outcomes from before a restart."""
        self.task = task
        self.unread: deque[Submission] = deque()
        self.jobs: list[PlanStep] = []  # whose end the planner waits for
        self.notes: list[str] = []
        self._pictures = pictures
        self._instructions: list[Instruction] = []
        self._recovered = recovered
        self._steps: list[PlanStep] = []
        self._ran_as_job: set[PlanStep] = set()

    def add_steps(self, steps: Sequence[PlanStep]) -> None:
        """Of a round that is over."""
        self._steps += steps
        jobs = [step for step in steps if step.result is None and not step.instruction]
        self.jobs += jobs
        self._ran_as_job.update(jobs)

    def has_ended_job(self) -> bool:
        return any(job.result is not None for job in self.jobs)

    def take_ended_jobs(self) -> list[PlanStep]:
        ended = [job for job in self.jobs if job.result is not None]
        self.jobs = [job for job in self.jobs if job.result is None]
        self._steps += [job for job in ended if job not in self._steps]
        return ended

    async def read_instructions(self) -> None:
        """It can be given up at any point."""
        while self.unread:
            task = self.unread[0].task
            given = task.command.attachments if isinstance(task.command, Instruct) else ()
            images, notes = await self._pictures.source.scale(given, "attachment")
            text = " ".join([task.text, *notes]).strip() or "(A picture.)"
            self._pictures.keep_attached(images)
            self._instructions.append(Instruction(text, images, task.is_spoken))
            self.task = self.unread.popleft().task.text or self.task

    def take(self) -> Situation:
        """Whatever is still unread is told without its pictures, as at the end of a task."""
        unread = [Instruction(one.task.text) for one in self.unread if one.task.text]
        outcomes = (*self._recovered, *map(self._outcome, self._steps))
        situation = Situation(
            self.task, (*self._instructions, *unread), outcomes, tuple(self.notes)
        )
        self._instructions, self._recovered, self._steps, self.notes = [], (), [], []
        self.unread.clear()
        return situation

    def _outcome(self, step: PlanStep) -> Outcome:
        images = step.result.images if step.result else ()
        if step.result and step in self.jobs:  # it has ended just now, and is told only once
            self.jobs.remove(step)
        self._pictures.keep_result(images)
        record = replace(step.record, call=replace(step.call, call_id=step.id))
        return Outcome(record, images, step in self._ran_as_job, step.instruction)
