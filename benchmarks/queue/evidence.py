"""What a campaign leaves for the judges. Times are the machine's monotonic clock."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

from benchmarks.faults.evidence import Deed


@dataclass
class Job:
    kind: str  # grip, drive, grips, fetch, words or later
    sent: float
    task_id: str = ""  # of the task that does the work; empty until the pilot has taken it
    heard: float = math.inf  # when the pilot said so
    ending: str = ""  # `state/error` in the journal
    message: str = ""
    ended: float = math.inf


@dataclass
class Halt:
    """A stop of everything, or a kill. Nothing from before it may start until `resumed`."""

    kind: str
    began: float
    settled: float = math.inf  # the stop was confirmed, or the next pilot answered
    resumed: float = math.inf


@dataclass
class Evidence:
    jobs: dict[int, Job] = field(default_factory=dict)
    halts: list[Halt] = field(default_factory=list)
    acts: Counter[str] = field(default_factory=Counter)  # of the operator
    deeds: list[Deed] = field(default_factory=list)
    firings: int = 0  # tasks of triggers
    beeps_asked: int = 0  # calls of theirs in the journal
    left_open: list[str] = field(default_factory=list)  # tasks with no final status
    crashes: list[str] = field(default_factory=list)
