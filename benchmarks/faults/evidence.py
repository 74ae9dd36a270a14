"""What a campaign leaves for the judges. Times are the machine's monotonic clock."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

BEEP = "beep"  # the tag of what a trigger does
HELD = "holds the task"  # in the status that a shutdown gives, which is not the final one
LATE = "new publisher"  # the way of a job that DDS may deliver late, or never


@dataclass(frozen=True)
class Deed:
    """A line of the robot's own log."""

    time: float
    tag: str  # JOB.STEP
    event: str  # started, succeeded, cancelled or preempted

    @property
    def job(self) -> str:
        return self.tag.partition(".")[0]


@dataclass
class Later:
    """What a job has set for later."""

    not_before: float
    id: str = ""  # empty unless the pilot has said that it is set
    refused: bool = False  # the pilot has said that it is not
    way: str = ""  # in which somebody has tried to cancel it
    cancelled: float = math.inf  # when the pilot confirmed that
    traced: bool = False  # at the end it is in the history, or still waits


@dataclass
class Job:
    """A task, as its sender saw it. A status is written `state/error`."""

    id: str
    session: str
    text: str
    sent: float
    heard: float = math.inf  # the pilot's first word about it
    ended: float = math.inf
    status: str = ""  # empty if the pilot died, and then refused the task as a repeat
    published: list[str] = field(default_factory=list)  # each final status on ~/events
    journalled: str = ""
    way: str = "model"  # or direct call, by name, or new publisher
    allowed: float = math.inf  # when an operator first allowed a call of it
    later: Later | None = None

    @property
    def order(self) -> str:
        """Of its last step."""
        return self.text.split()[-1]


@dataclass(frozen=True)
class Stop:
    session: str  # empty for all
    sent: float
    answered: float
    confirmed: bool


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    began: float
    ended: float


@dataclass(frozen=True)
class Episode:
    """One or two faults at once, and the time until a task succeeded again."""

    faults: tuple[Fault, ...]
    recovery_s: float | None  # None if none did
    cleared: str = ""  # the unconfirmed stop that an operator had to clear

    def __str__(self) -> str:
        return " + ".join(f"{fault.kind} {fault.target}" for fault in self.faults) or "the start"


@dataclass
class Evidence:
    jobs: dict[str, Job] = field(default_factory=dict)
    stops: list[Stop] = field(default_factory=list)
    stop_routes: list[str] = field(default_factory=list)  # of each stop, answered or not
    episodes: list[Episode] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)
    beeps: list[float] = field(default_factory=list)
    resumes: list[tuple[float, float]] = field(default_factory=list)  # sent, and answered
    outcomes: dict[str, str] = field(default_factory=dict)  # the pilot's word on each tag
    answered: int = 0  # model requests
    refusals: list[str] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)  # exits and tracebacks that nobody asked for
