"""What the pieces of one turn share."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

from robonix_pilot.core.context.prompts import UNSEEN_PICTURE
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.gate import Gate
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import Admission, Body, ImageShown, Notice, Sentence, StatusChanged
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import Origin, UserMessage
from robonix_pilot.core.parts import Parts
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.speech import sentences
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.waits import Background, Interrupt


@dataclass
class Shared:
    """What all sessions share."""

    parts: Parts
    gate: Gate
    background: Background
    toolbox: Toolbox | None = None  # the latest


class Scope:
    def __init__(self, shared: Shared, transcript: Transcript, lead: Submission) -> None:
        self.shared = shared
        self.parts = shared.parts
        self.gate = shared.gate
        self.background = shared.background
        self.transcript = transcript
        self.submissions = [lead]
        self.session_id = lead.task.session_id
        self.turn_id = lead.task.task_id
        self.steps: dict[str, PlanStep] = {}  # every call of the turn, by its id
        self.interrupt = Interrupt()
        self.last_event = time.monotonic()
        self.vetoed: set[str] = set()  # calls that an operator cancelled since the last instruction
        self._held_back: tuple[Image, ...] = ()
        self._held_at = 0.0

    @property
    def auth_token(self) -> str:
        tokens = [
            submission.task.auth_token
            for submission in self.submissions
            if submission.task.auth_token
        ]
        return tokens[-1] if tokens else ""

    @property
    def spoken(self) -> bool:
        return any(submission.spoken for submission in self.submissions)

    @property
    def held_back(self) -> tuple[Image, ...]:
        """Pictures that only `look` gets to see. A result's is out of date after a motion."""
        return self._held_back if self._held_at > self.gate.last_motion else ()

    def join(self, submission: Submission) -> None:
        """The task follows this turn's events, and ends with it."""
        submission.turn_id = self.turn_id
        self.submissions.append(submission)
        submission.accept(Admission.JOINED)

    def emit(self, body: Body) -> None:
        lead, *joined = self.submissions
        self.last_event = time.monotonic()
        if not lead.finished:
            lead.emit(body, also=[submission.observer for submission in joined])

    def wait_for(self, what: Wait, message: str = "") -> None:
        self.emit(StatusChanged(State.ACTIVE, what, sanitize(message)))

    def notice(self, text: str) -> None:
        self.emit(Notice(sanitize(text)))

    def say(self, text: str) -> None:
        if self.spoken:
            for sentence in sentences(text):
                self.emit(Sentence(sentence))

    def show(self, message: UserMessage) -> None:
        """Add a message to the history, with its pictures if the planner is one that sees."""
        if message.images and self.parts.images != "attach":
            self._held_back = message.images
            self._held_at = math.inf if message.origin is Origin.USER else time.monotonic()
            remark = UNSEEN_PICTURE[self.parts.images]
            message = replace(message, text=f"{message.text} {remark}", images=())
        self.transcript.append(message)
        for image in message.images:
            self.emit(ImageShown(image))
