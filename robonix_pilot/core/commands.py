"""What a task can ask for. Each route turns its own messages into one of these."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from robonix_pilot.core.images import Image
from robonix_pilot.core.text import sanitize

DIRECT_CALL = "[call] "  # begins the text of a task that is one


@dataclass(frozen=True)
class Instruct:
    """Give the task's words, and these pictures, to the planner."""

    attachments: tuple[Image, ...] = ()


def attachment(name: str, data: bytes) -> Image:
    return Image(data, sanitize(f"attachment {name:.80}".strip()))


@dataclass(frozen=True)
class CallTool:
    """Make one call, with no planner."""

    name: str
    arguments_json: str = "{}"


@dataclass(frozen=True)
class RunRoutine:
    name: str
    arguments_json: str = "{}"


@dataclass(frozen=True)
class Achieve:
    """Make a written goal true, with no model."""

    goal: str
    dry_run: bool = False  # only tell the steps


class Maintain(enum.Flag):
    COMPACT = enum.auto()
    FORGET = enum.auto()
    SESSION_END = enum.auto()


@dataclass(frozen=True)
class Decide:
    """Allow or refuse a call that waits. The task's words are the reason."""

    call_id: str
    allow: bool


@dataclass(frozen=True)
class Abort:
    target: str = ""  # a session, task or job; empty for everything
    own_session: bool = False  # only in the task's session


class Lift(enum.Enum):
    """Take away what a stop has left in force. A stop that was sent later wins."""

    UNCONFIRMED_STOP = "clear_stop"
    PAUSE = "resume_triggers"


@dataclass(frozen=True)
class Invalid:
    """The route could not read it. It is refused, unless its words are a stop."""

    problem: str


Command = Instruct | CallTool | RunRoutine | Achieve | Maintain | Decide | Abort | Lift | Invalid


@dataclass(frozen=True)
class Budget:
    tokens: int = 0  # zero is no limit
    usd: float = 0.0

    def within(self, other: Budget) -> Budget:
        return Budget(
            min(filter(None, (self.tokens, other.tokens)), default=0),
            min(filter(None, (self.usd, other.usd)), default=0.0),
        )
