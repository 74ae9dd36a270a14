"""The tasks that share one turn, and the events that they are sent."""

from __future__ import annotations

import time

from robonix_pilot.core.events import Admission, Body, Notice, Sentence, StatusChanged
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.turn.speech import sentences
from robonix_pilot.core.turn.submission import Submission


class TurnReporter:
    def __init__(self, lead: Submission) -> None:
        self.lead = lead
        self.submissions = [lead]
        self.session_id = lead.task.session_id
        self.turn_id = lead.task.task_id
        self.last_event = time.monotonic()

    @property
    def task_ids(self) -> list[str]:
        return [one.task.task_id for one in self.submissions]

    @property
    def auth_token(self) -> str:
        tokens = [one.task.auth_token for one in self.submissions if one.task.auth_token]
        return tokens[-1] if tokens else ""

    @property
    def spoken(self) -> bool:
        return any(one.spoken for one in self.submissions)

    def join(self, submission: Submission) -> None:
        """The task follows this turn's events, and ends with it."""
        submission.turn_id = self.turn_id
        self.submissions.append(submission)
        submission.accept(Admission.JOINED)

    def emit(self, body: Body) -> None:
        self.last_event = time.monotonic()
        if not self.lead.finished:
            self.lead.emit(body, also=[one.observer for one in self.submissions[1:]])

    def wait_for(self, what: Wait, message: str = "") -> None:
        self.emit(StatusChanged(State.ACTIVE, what, message))

    def notice(self, text: str) -> None:
        self.emit(Notice(text))

    def say(self, text: str) -> None:
        if self.spoken:
            for sentence in sentences(text):
                self.emit(Sentence(sentence))
