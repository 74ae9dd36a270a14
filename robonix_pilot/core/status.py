"""A snapshot of the pilot, for whoever has not seen its events."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.tasks import ErrorCode, State, Verdict, Wait

PAUSED = "The triggers are paused: `robonix-pilot routine resume` resumes them"


@dataclass(frozen=True)
class TaskStatus:
    task_id: str = ""
    session_id: str = ""
    text: str = ""
    state: State = State.IDLE
    waiting_for: Wait = Wait.NONE
    waiting_call: CallRecord | None = None
    error: ErrorCode = ErrorCode.NONE
    message: str = ""
    reply: str = ""
    calls: tuple[CallRecord, ...] = ()
    context_tokens: int = 0
    context_window_tokens: int = 0
    started: float = 0.0
    finished: float = 0.0
    verdict: Verdict | None = None  # once it has ended

    @property
    def step(self) -> str:
        """The newest call that is under way, in words."""
        live = [record for record in self.calls if record.started and not record.state.final]
        return str(live[-1].call) if live else ""


@dataclass(frozen=True)
class PilotStatus:
    state: State
    front: TaskStatus  # one that needs an operator, else the newest running, else the last to end
    tasks: tuple[TaskStatus, ...]
    unconfirmed: tuple[CallRecord, ...]
    triggers_paused: bool = False
    stops: int = 0  # how many stops there have been, for whoever must fall silent at one


class Level(enum.IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class Health:
    """One part's condition. Unless it is OK, the message gives a cause and what to do."""

    name: str
    level: Level
    message: str
